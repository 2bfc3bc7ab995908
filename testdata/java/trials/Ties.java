import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** Sorts lines of a key and a value, under a comparator that ignores letter case. */
public class Ties {
    public static class Cut extends Mapper<LongWritable, Text, Text, Text> {
        protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
            String[] fields = line.toString().split("\t");
            context.write(new Text(fields[0]), new Text(fields[1]));
        }
    }

    public static class AnyCase extends WritableComparator {
        public AnyCase() {
            super(Text.class, true);
        }

        @SuppressWarnings("rawtypes")
        public int compare(WritableComparable one, WritableComparable other) {
            return one.toString().compareToIgnoreCase(other.toString());
        }
    }

    public static void main(String[] args) throws Exception {
        Job job = Job.getInstance();
        job.setJarByClass(Ties.class);
        job.setMapperClass(Cut.class);
        job.setSortComparatorClass(AnyCase.class);
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(Text.class);
        FileInputFormat.addInputPath(job, new Path(args[0]));
        FileOutputFormat.setOutputPath(job, new Path(args[1]));
        System.exit(job.waitForCompletion(true) ? 0 : 1);
    }
}
