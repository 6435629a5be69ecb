package probe;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Mapper;

/** Writes down what a task finds around it. */
public class Probe extends Mapper<LongWritable, Text, Text, Text> {
  @Override
  protected void map(LongWritable offset, Text line, Context context) {}

  @Override
  protected void cleanup(Context context) throws IOException, InterruptedException {
    for (String link : context.getConfiguration().getTrimmedStrings("probe.links")) {
      note(context, link, new String(Files.readAllBytes(Paths.get(link)), StandardCharsets.UTF_8));
    }
    note(context, "libjar", lib.Greeting.text());
    note(context, "nested", nested.Farewell.text());
    note(context, "env", System.getenv("PROBE"));
    note(context, "property", context.getConfiguration().get("probe.value"));
    byte[] secret = context.getCredentials().getSecretKey(new Text("password"));
    note(context, "secret", secret == null ? null : Integer.toString(new Text(secret).toString().hashCode()));
    for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      if (option.startsWith("-Xmx")) {
        note(context, "heap", option);
      }
    }
  }

  private static void note(Context context, String key, String value) throws IOException, InterruptedException {
    context.write(new Text(key), new Text(String.valueOf(value).replace("\n", "<LF>")));
  }
}
