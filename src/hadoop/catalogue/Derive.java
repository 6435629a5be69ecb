import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.FieldVisitor;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Prints properties.tsv from a Hadoop installation. With JDK 17 or 21, in this folder:
 *
 * <pre>
 * java --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED \
 *     -cp "$(hadoop classpath)" Derive.java \
 *     $(find "$HADOOP_HOME/share" -name 'hadoop-*.jar') > properties.tsv
 * </pre>
 *
 * Names come from the *-default.xml files and from string constants in the jars, since many
 * properties are in no XML file. A type is that of the Configuration getter that reads the name.
 */
public class Derive {
  static final Pattern NAME =
      Pattern.compile("(mapred|mapreduce|stream|yarn|dfs|fs|io|ipc|hadoop|map|reduce|num|aggregate)"
          + "(\\.[A-Za-z][\\w-]*)+");
  static final Pattern FILE_NAME = Pattern.compile(".*\\.(xml|properties|jar|proto|log|css|js)");

  /** From strict to lenient: of two getters that read one name, the more lenient decides. */
  static final List<String> TYPES =
      List.of("text", "class", "boolean", "integer", "long", "float", "size", "duration");
  static final Map<String, String> GETTERS =
      Map.of("getClass", "class", "getBoolean", "boolean", "getInt", "integer", "getLong", "long",
          "getFloat", "float", "getDouble", "float", "getLongBytes", "size",
          "getTimeDuration", "duration");

  static final Map<String, String> types = new TreeMap<>();

  public static void main(String[] jars) throws Exception {
    // Loading these classes registers their deprecations.
    new JobConf();
    new HdfsConfiguration();
    new YarnConfiguration();
    Configuration defaults = new Configuration(false);
    for (String part : List.of("core", "hdfs", "yarn", "mapred")) {
      defaults.addResource(part + "-default.xml");
    }
    defaults.setAllowNullValueProperties(true);
    defaults.forEach(property -> note(property.getKey(), "text"));
    for (String jar : jars) {
      scan(Path.of(jar));
    }

    Map<String, String> rows = new TreeMap<>();
    types.forEach((name, type) -> rows.put(name, type + "\t" + defaultOf(defaults, name)));
    Map<?, ?> deprecations =
        (Map<?, ?>) field(((AtomicReference<?>) field(null, Configuration.class,
            "deprecationContext")).get(), "deprecatedKeyMap");
    for (Map.Entry<?, ?> deprecation : deprecations.entrySet()) {
      String successor = ((String[]) field(deprecation.getValue(), "newKeys"))[0];
      rows.put((String) deprecation.getKey(), "deprecated\t" + successor);
      rows.putIfAbsent(successor, "text\t");
    }
    System.out.println("# Written by Derive.java from Hadoop " + VersionInfo.getVersion()
        + ": name, type, and default or successor.");
    rows.forEach((name, row) -> System.out.println((name + "\t" + row).stripTrailing()));
  }

  static String defaultOf(Configuration defaults, String name) {
    String value = Configuration.isDeprecated(name) ? null : defaults.getRaw(name);
    return value == null || value.equals("testingforemptydefaultvalue")
        ? ""
        : value.strip().replaceAll("\\s+", " ");
  }

  static void note(String name, String type) {
    types.merge(name, type, (a, b) -> TYPES.indexOf(a) > TYPES.indexOf(b) ? a : b);
  }

  static boolean isName(Object constant) {
    return constant instanceof String text
        && NAME.matcher(text).matches()
        && !FILE_NAME.matcher(text).matches();
  }

  static void scan(Path path) throws Exception {
    try (JarFile jar = new JarFile(path.toFile())) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().matches("org/apache/hadoop/(?!thirdparty|.*/proto/).*\\.class")) {
          try (InputStream bytes = jar.getInputStream(entry)) {
            new ClassReader(bytes).accept(new Constants(), ClassReader.SKIP_DEBUG);
          }
        }
      }
    }
  }

  static Object field(Object owner, String name) throws Exception {
    return field(owner, owner.getClass(), name);
  }

  static Object field(Object owner, Class<?> type, String name) throws Exception {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  static class Constants extends ClassVisitor {
    Constants() {
      super(Opcodes.ASM8);
    }

    @Override
    public FieldVisitor visitField(int access, String name, String type, String generic, Object value) {
      if (isName(value)) {
        note((String) value, "text");
      }
      return null;
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
      return new Getters();
    }
  }

  /** Pairs each getter with the latest name that was loaded and not yet passed to a method. */
  static class Getters extends MethodVisitor {
    final Deque<String> loaded = new ArrayDeque<>();

    Getters() {
      super(Opcodes.ASM8);
    }

    @Override
    public void visitLdcInsn(Object constant) {
      if (isName(constant)) {
        note((String) constant, "text");
        loaded.push((String) constant);
      }
    }

    @Override
    public void visitVarInsn(int opcode, int variable) {
      if (opcode == Opcodes.ASTORE) {
        loaded.clear();
      }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
      if (!type.contains("(Ljava/lang/String;") || loaded.isEmpty()) {
        if (type.endsWith(")V")) {
          loaded.clear();
        }
      } else if (owner.matches(".*(Configuration|JobConf)")) {
        note(loaded.pop(), GETTERS.getOrDefault(name, "text"));
      } else {
        loaded.clear();
      }
    }
  }
}
