package probe;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/** Reads only the first half of each file, which no client can know without running this code. */
public class Halves extends TextInputFormat {
  @Override
  public List<InputSplit> getSplits(JobContext job) throws IOException {
    List<InputSplit> halves = new ArrayList<>();
    for (InputSplit split : super.getSplits(job)) {
      halves.add(new FileSplit(((FileSplit) split).getPath(), 0, ((FileSplit) split).getLength() / 2 - 1, new String[0]));
    }
    return halves;
  }
}
