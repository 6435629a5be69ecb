package probe;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A driver that starts no job: `touch PATH` makes a file, and anything else throws. */
public class Errand {
  public static void main(String[] args) throws Exception {
    if (!args[0].equals("touch")) {
      throw new IllegalStateException("no such errand: " + args[0]);
    }
    FileSystem.get(new Configuration()).create(new Path(args[1]), false).close();
  }
}
