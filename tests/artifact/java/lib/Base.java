package lib;

import java.io.IOException;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Mapper;

/** A library's generic mapper, whose parameters are in another order than Hadoop's. */
public abstract class Base<V, K> extends Mapper<LongWritable, Text, K, V> {
  protected abstract K key(String line);

  protected abstract V value(String line);

  @Override
  protected void map(LongWritable offset, Text line, Context context)
      throws IOException, InterruptedException {
    context.write(key(line.toString()), value(line.toString()));
  }
}
