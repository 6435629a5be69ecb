package probe;

import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** A driver that exits with 0 once its job, which never ends, has made the output folder. */
public class Hasty extends Mapper<Object, Object, Object, Object> {
  @Override
  protected void setup(Context context) throws InterruptedException {
    Thread.sleep(Long.MAX_VALUE);
  }

  public static void main(String[] args) throws Exception {
    Job job = Job.getInstance();
    Path output = new Path(args[1]);
    job.setMapperClass(Hasty.class);
    FileInputFormat.setInputPaths(job, args[0]);
    FileOutputFormat.setOutputPath(job, output);
    job.submit();
    while (!output.getFileSystem(job.getConfiguration()).exists(output)) {
      Thread.sleep(10);
    }
    System.exit(0);
  }
}
