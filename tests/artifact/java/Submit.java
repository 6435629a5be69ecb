import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.log4j.*;

/** Submits each job.xml as `mapred job -submit` does, and prints its warnings and its fate. */
public class Submit {
  public static void main(String[] files) throws Exception {
    System.setErr(System.out);
    Logger root = Logger.getRootLogger();
    root.removeAllAppenders();
    root.addAppender(new ConsoleAppender(new SimpleLayout()));
    root.setLevel(Level.WARN);
    for (String file : files) {
      System.out.println("\n== " + new File(file).getName());
      boolean succeeded = false;
      try {
        Configuration conf = new Configuration();
        conf.addResource(new Path(file));
        conf.setInt("mapreduce.client.completion.pollinterval", 10);
        Job job = Job.getInstance(conf);
        succeeded = job.waitForCompletion(false);
        // The runner logs a failure just after it sets the state, and its thread then ends.
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
          if (thread.getClass().getName().endsWith("LocalJobRunner$Job")) {
            thread.join();
          }
        }
      } catch (Exception | LinkageError error) {
        error.printStackTrace(System.out);
      }
      System.out.println(succeeded ? "fate: succeeded" : "fate: failed");
    }
    System.exit(0);
  }
}
