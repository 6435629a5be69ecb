package lib;

/** A library's plain class. */
public class Words {
  public static String first(String line) {
    return line.split(" ")[0];
  }
}
