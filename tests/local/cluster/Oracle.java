import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;

/**
 * Answers many requests with Hadoop's own code, in one JVM. A request is a line of form-encoded
 * words, and so is its answer, whose first word is "ok" or "error".
 */
public class Oracle {
  private static final Configuration SITE = new JobConf();

  public static void main(String[] arguments) throws Exception {
    Logger.getRootLogger().setLevel(Level.ERROR);
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              failure.printStackTrace();
              System.exit(1);
            });
    // Closing a file in HDFS often sleeps, so those writes overlap.
    ExecutorService writers = Executors.newFixedThreadPool(32);
    List<Future<?>> writes = new ArrayList<>();
    for (String line : Files.readAllLines(Paths.get(arguments[0]))) {
      List<String> words = new ArrayList<>();
      for (String word : line.split(" ", -1)) {
        words.add(URLDecoder.decode(word, "UTF-8"));
      }
      String verb = words.remove(0);
      if (verb.equals("put")) {
        writes.add(writers.submit(() -> put(words)));
        continue;
      }
      for (Future<?> write : writes) {
        write.get();
      }
      StringBuilder answer = new StringBuilder("ok");
      try {
        for (String word : answer(verb, words)) {
          answer.append(' ').append(URLEncoder.encode(word, "UTF-8"));
        }
      } catch (IOException | InvocationTargetException failure) {
        Throwable cause = failure.getCause() == null ? failure : failure.getCause();
        answer = new StringBuilder("error " + URLEncoder.encode(cause.toString(), "UTF-8"));
      }
      System.out.println(answer);
    }
    System.exit(0);
  }

  private static List<String> answer(String verb, List<String> words) throws Exception {
    switch (verb) {
      case "list":
        return new Lister().list(conf(words));
      case "splits":
        return splits(conf(words));
      case "stream":
        return new Streamer().stream(words);
      default:
        throw new IllegalArgumentException(verb);
    }
  }

  private static JobConf conf(List<String> namesAndValues) {
    JobConf conf = new JobConf(SITE);
    for (int i = 0; i < namesAndValues.size(); i += 2) {
      conf.set(namesAndValues.get(i), namesAndValues.get(i + 1));
    }
    return conf;
  }

  /** Takes a path, a block size and the content in base64. */
  private static Void put(List<String> words) throws IOException {
    long blockSize = Long.parseLong(words.get(1));
    FileSystem fs = FileSystem.get(SITE);
    try (OutputStream out = fs.create(new Path(words.get(0)), false, 4096, (short) 1, blockSize)) {
      out.write(Base64.getDecoder().decode(words.get(2)));
    }
    return null;
  }

  /** Gives job.split and job.splitmetainfo in base64, from the client's own private step. */
  private static List<String> splits(JobConf conf) throws Exception {
    Class<?> submitter = Class.forName("org.apache.hadoop.mapreduce.JobSubmitter");
    Constructor<?> constructor = submitter.getDeclaredConstructors()[0];
    Method write = submitter.getDeclaredMethod("writeSplits", JobContext.class, Path.class);
    constructor.setAccessible(true);
    write.setAccessible(true);
    java.nio.file.Path folder = Paths.get("staging").toAbsolutePath();
    write.invoke(
        constructor.newInstance(null, null), Job.getInstance(conf), new Path(folder.toUri()));
    List<String> files = new ArrayList<>();
    for (String name : Arrays.asList("job.split", "job.splitmetainfo")) {
      files.add(Base64.getEncoder().encodeToString(Files.readAllBytes(folder.resolve(name))));
    }
    return files;
  }

  private static class Lister extends TextInputFormat {
    List<String> list(JobConf conf) throws IOException {
      List<String> paths = new ArrayList<>();
      for (FileStatus status : listStatus(conf)) {
        paths.add(status.getPath().toUri().getPath());
      }
      return paths;
    }
  }

  private static class Streamer extends StreamJob {
    /** Runs a streaming command line, and gives each counter as group, name and value. */
    List<String> stream(List<String> words) throws Exception {
      int code = ToolRunner.run(new Configuration(SITE), this, words.toArray(new String[0]));
      if (code != 0) {
        throw new IOException("exit code " + code);
      }
      List<String> counters = new ArrayList<>();
      for (Counters.Group group : running_.getCounters()) {
        for (Counters.Counter counter : group) {
          counters.addAll(
              Arrays.asList(group.getName(), counter.getName(), "" + counter.getValue()));
        }
      }
      return counters;
    }
  }
}
