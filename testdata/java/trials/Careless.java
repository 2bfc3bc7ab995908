import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.*;

/** Closes none of the files that it writes, and caches a folder under the name "in". */
public class Careless {
    public static class Copy extends Mapper<LongWritable, Text, Text, NullWritable> {
        MultipleOutputs<Text, NullWritable> outputs;

        protected void setup(Context context) {
            outputs = new MultipleOutputs<>(context);
        }

        protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
            outputs.write(line, NullWritable.get(), "copy");
        }
    }

    public static void main(String[] args) throws Exception {
        Job job = Job.getInstance();
        job.setJarByClass(Careless.class);
        job.setMapperClass(Copy.class);
        job.setNumReduceTasks(0);
        job.addCacheFile(new URI("model#in"));
        FileInputFormat.addInputPath(job, new Path("in"));
        FileOutputFormat.setOutputPath(job, new Path("out"));
        FileSystem.get(job.getConfiguration()).create(new Path("note")).writeBytes("42");
        System.exit(job.waitForCompletion(true) ? 0 : 1);
    }
}
