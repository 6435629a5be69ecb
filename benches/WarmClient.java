import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;

/**
 * Hadoop's client in a JVM that stays up. Each line of stdin is an order, carried out COUNT times on
 * THREADS threads with 1, 2 and so on in place of %d, and answered with the seconds that it took:
 *
 * <pre>
 * COUNT THREADS stream ARGUMENT...
 * COUNT THREADS create PATH [LINE]
 * COUNT THREADS register APPLICATION...
 * </pre>
 */
public class WarmClient {
  public static void main(String[] arguments) throws Exception {
    Configuration site = new Configuration();
    // Sample files are written with no pause before each close. Submissions keep the defaults.
    Configuration hasty = new Configuration(site);
    hasty.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 2);
    hasty.setInt("dfs.client.block.write.locateFollowingBlock.retries", 20);
    FileSystem fs = FileSystem.newInstance(hasty);
    BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String order; (order = orders.readLine()) != null; ) {
      String[] head = order.split(" ", 4);
      List<Callable<Integer>> tasks = new ArrayList<>();
      for (int n = 1; n <= Integer.parseInt(head[0]); n++) {
        String[] words = head[3].replace("%d", "" + n).split(" ");
        if (head[2].equals("stream")) {
          tasks.add(() -> ToolRunner.run(new Configuration(site), new StreamJob(), words));
        } else if (head[2].equals("register")) {
          tasks.add(() -> register(site, words));
        } else {
          tasks.add(() -> create(fs, words));
        }
      }
      ExecutorService threads = Executors.newFixedThreadPool(Integer.parseInt(head[1]));
      long start = System.nanoTime();
      List<Future<Integer>> results = threads.invokeAll(tasks);
      double seconds = (System.nanoTime() - start) / 1e9;
      threads.shutdown();
      for (Future<Integer> result : results) {
        if (result.get() != 0) {
          throw new IllegalStateException("failed: " + order);
        }
      }
      System.out.println("seconds " + seconds);
    }
  }

  /** Registers as the master of unmanaged applications, which are running from then on. */
  private static int register(Configuration site, String[] applications) throws Exception {
    PrivilegedExceptionAction<?> register =
        () ->
            ClientRMProxy.createRMProxy(site, ApplicationMasterProtocol.class)
                .registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("", 0, ""));
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      yarn.init(site);
      yarn.start();
      for (String id : applications) {
        UserGroupInformation master = UserGroupInformation.createRemoteUser(id);
        master.addToken(yarn.getAMRMToken(ApplicationId.fromString(id)));
        master.doAs(register);
      }
    }
    return 0;
  }

  private static int create(FileSystem fs, String[] pathAndLine) throws Exception {
    try (OutputStream out = fs.create(new Path(pathAndLine[0]))) {
      if (pathAndLine.length > 1) {
        out.write((pathAndLine[1] + "\n").getBytes("UTF-8"));
      }
    }
    return 0;
  }
}
