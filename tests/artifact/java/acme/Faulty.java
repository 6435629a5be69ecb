package acme;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** Classes that compile, and that Hadoop fails on. */
public class Faulty {
  public class Inner extends Mapper<LongWritable, Text, LongWritable, Text> {}

  public static class WantsText extends Mapper<Text, Text, Text, Text> {
    @Override
    protected void map(Text key, Text value, Context context)
        throws IOException, InterruptedException {
      context.write(key, value);
    }
  }

  public static class UsesLibrary extends Mapper<LongWritable, Text, Text, Text> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(new Text(lib.Words.first(line.toString())), line);
    }
  }

  /** Takes an Iterator, as the old API does, so Hadoop never calls it. */
  public static class NeverCalled extends Reducer<Text, IntWritable, Text, IntWritable> {
    protected void reduce(Text key, java.util.Iterator<IntWritable> values, Context context) {}
  }

  /** Has no constructor without arguments, and cannot be compared. */
  public static class Point implements Writable {
    public Point(int x) {}

    @Override
    public void write(DataOutput out) throws IOException {
      out.writeInt(0);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      in.readInt();
    }
  }

  public static class PointValues extends Mapper<LongWritable, Text, Text, Point> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(line, new Point(1));
    }
  }

  public static class PointKeys extends Mapper<LongWritable, Text, Point, Text> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(new Point(1), line);
    }
  }

  public static class StringValues extends Mapper<LongWritable, Text, Text, String> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(line, line.toString());
    }
  }
}
