package probe;

import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/**
 * A driver that is no Tool, and exits with 0 whatever becomes of its job. Runs Probe from args[0] to
 * args[1], and writes what it finds around itself to the folder args[2]; args[3] is scratch space.
 */
public class PlainMain {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    StringBuilder notes = new StringBuilder("property=" + conf.get("probe.value") + "\n");
    notes.append("env=" + System.getenv("PROBE") + "\n");
    notes.append("option=" + System.getProperty("probe.option") + "\n");
    notes.append("classes=" + lib.Greeting.text() + " " + nested.Farewell.text() + "\n");
    notes.append("file=" + new String(Files.readAllBytes(Paths.get("lookup")), StandardCharsets.UTF_8) + "\n");
    String heap = null;
    for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      heap = option.startsWith("-Xmx") ? option : heap;
    }
    notes.append("heap=" + heap + "\n");
    for (int i = 4; i < args.length; i++) {
      notes.append("arg=" + args[i] + "\n");
    }
    System.out.println("said on stdout");
    java.nio.file.Files.write(java.nio.file.Paths.get("left.txt"), "kept".getBytes());
    System.err.println("said on stderr");

    FileSystem fs = FileSystem.get(conf);
    notes.append("fresh scratch=" + (!fs.exists(new Path(args[3])) && fs.mkdirs(new Path(args[3]))) + "\n");
    Job job = Job.getInstance(conf, "probe");
    job.setJarByClass(PlainMain.class);
    job.setMapperClass(Probe.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(Text.class);
    FileInputFormat.setInputPaths(job, args[0]);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    if (job.waitForCompletion(false)) {
      notes.append("records=" + job.getCounters().findCounter(TaskCounter.MAP_INPUT_RECORDS).getValue() + "\n");
    }
    fs.mkdirs(new Path(args[1]));
    try (OutputStream out = fs.create(new Path(args[2], "notes"))) {
      out.write(notes.toString().getBytes(StandardCharsets.UTF_8));
    }
  }
}
