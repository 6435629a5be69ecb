package probe;

import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapred.lib.LongSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts the lines of each split, in the old API. The result shows how the input was cut. */
public class OldCount extends Configured implements Tool {
  public static class Map extends MapReduceBase implements Mapper<LongWritable, Text, Text, LongWritable> {
    public void map(LongWritable offset, Text line, OutputCollector<Text, LongWritable> out, Reporter reporter)
        throws IOException {
      FileSplit split = (FileSplit) reporter.getInputSplit();
      out.collect(new Text(split.getPath().getName() + "@" + split.getStart()), new LongWritable(1));
    }
  }

  public int run(String[] args) throws IOException {
    JobConf job = new JobConf(getConf(), OldCount.class);
    job.setMapperClass(Map.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    FileInputFormat.setInputPaths(job, args[0]);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    JobClient.runJob(job);
    return 0;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new OldCount(), args));
  }
}
