package acme;

import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** Classes that Hadoop runs. */
public class Sound {
  /** Uses a library of which the nodes have a version too. */
  public static class UsesGuava extends Mapper<LongWritable, Text, LongWritable, Text> {
    private final String padding = com.google.common.base.Strings.repeat(" ", 2);
  }

  public static void main(String[] args) {}

  public static class Lengths extends Mapper<LongWritable, Text, Text, IntWritable> {
    private Lengths() {}

    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(line, new IntWritable(line.getLength()));
    }
  }

  public static class Mean extends Reducer<Text, IntWritable, Text, DoubleWritable> {
    @Override
    protected void reduce(Text key, Iterable<IntWritable> values, Context context)
        throws IOException, InterruptedException {
      context.write(key, new DoubleWritable(values.iterator().next().get()));
    }
  }

  public abstract static class Keyed<V> extends lib.Base<V, Text> {
    @Override
    protected Text key(String line) {
      return new Text(lib.Words.first(line));
    }
  }

  public static class Derived extends Keyed<IntWritable> {
    @Override
    protected IntWritable value(String line) {
      return new IntWritable(1);
    }
  }

  @SuppressWarnings({"rawtypes", "unchecked"})
  public static class Raw extends Mapper {
    @Override
    protected void map(Object offset, Object line, Context context)
        throws IOException, InterruptedException {
      context.write(line, new IntWritable(1));
    }
  }

  public static class Vague extends Mapper<Object, Writable, WritableComparable<?>, Writable> {
    @Override
    protected void map(Object offset, Writable line, Context context)
        throws IOException, InterruptedException {
      context.write((Text) line, new IntWritable(1));
    }
  }

  public static class Texts extends ArrayWritable {
    public Texts() {
      super(Text.class, new Text[0]);
    }
  }

  /** Emits a subclass of what it declares. */
  public static class Arrays extends Mapper<LongWritable, Text, Text, ArrayWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(line, new Texts());
    }
  }

  public static class OldLengths extends MapReduceBase
      implements org.apache.hadoop.mapred.Mapper<LongWritable, Text, Text, IntWritable> {
    @Override
    public void map(LongWritable offset, Text line, OutputCollector<Text, IntWritable> out, Reporter r)
        throws IOException {
      out.collect(line, new IntWritable(line.getLength()));
    }
  }

  public static class OldKeys extends MapReduceBase
      implements org.apache.hadoop.mapred.Reducer<Text, IntWritable, Text, NullWritable> {
    @Override
    public void reduce(
        Text key, Iterator<IntWritable> values, OutputCollector<Text, NullWritable> out, Reporter r)
        throws IOException {
      out.collect(key, NullWritable.get());
    }
  }

  /** Prints the variables V0, V1 and so on, each followed by a NUL. */
  public static class ShowEnv extends Mapper<LongWritable, Text, Text, NullWritable> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      StringBuilder all = new StringBuilder();
      for (int n = 0; System.getenv("V" + n) != null; n++) {
        all.append(System.getenv("V" + n)).append('\0');
      }
      context.write(new Text(all.toString()), NullWritable.get());
    }
  }
}
