import java.io.*;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.*;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.GenericOptionsParser;

/** Does what each line of its input says. */
public class Unruly {
    public static class Obey extends Mapper<LongWritable, Text, Text, IntWritable> {
        protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
            switch (line.toString()) {
                case "shrink" -> new FileOutputStream("in/a").close();
                case "throw" -> throw new IOException("as told");
                case "scratch" -> new FileOutputStream("batch").close();
                case "codec" -> context.write(new Text(org.apache.commons.codec.Charsets.class.getProtectionDomain()
                        .getCodeSource().getLocation().getPath()), new IntWritable(1));
                case "cached" -> context.write(new Text(new BufferedReader(new FileReader(
                        context.getLocalCacheFiles()[0].toString())).readLine()), new IntWritable(1));
                case "threads" -> {
                    try (OutputStream side = FileSystem.get(context.getConfiguration()).create(new Path("side"))) {
                        IntStream.range(0, 200_000).parallel().forEach(number -> {
                            try {
                                side.write("line\n".getBytes());
                                context.write(new Text("k" + number % 2), new IntWritable(1));
                            } catch (IOException | InterruptedException e) {
                                throw new IllegalStateException(e);
                            }
                        });
                    }
                }
                default -> context.write(line, new IntWritable(1));
            }
        }
    }

    public static void main(String[] all) throws Exception {
        Configuration conf = new Configuration();
        String[] args = new GenericOptionsParser(conf, all).getRemainingArgs();
        Job job = Job.getInstance(conf);
        job.setJarByClass(Unruly.class);
        MultipleInputs.addInputPath(job, new Path(conf.get("input", "in")), TextInputFormat.class, Obey.class);
        job.setReducerClass(IntSumReducer.class);
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(IntWritable.class);
        FileOutputFormat.setOutputPath(job, new Path(args[0]));
        System.exit(job.waitForCompletion(true) ? 0 : 1);
    }
}
