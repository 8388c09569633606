import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.file.GenericFileFilter;
import org.apache.camel.dataformat.csv.CsvDataFormat;
import org.apache.camel.model.RouteDefinition;

/** What the routes share: their options, which are system properties, and the SFTP consumers. */
abstract class Job extends RouteBuilder {
  /** A consumer has one connection and takes one file at a time, so several share out the folder by name. */
  static final int CONSUMERS = Integer.getInteger("consumers", 1);

  static String option(String name) {
    return Objects.requireNonNull(System.getProperty(name), name);
  }

  static CsvDataFormat streamingCsv() {
    return new CsvDataFormat().setLazyLoad(true).setSkipHeaderRecord(true).setHeader(new String[0]);
  }

  abstract void define(RouteDefinition files, int consumer) throws Exception;

  @Override
  public void configure() throws Exception {
    onException(Throwable.class).process(it -> Pass.fail(it.getProperty(Exchange.EXCEPTION_CAUGHT, Throwable.class)));
    for (int consumer = 0; consumer < CONSUMERS; consumer++) define(from(sftp(consumer)), consumer);
  }

  private String sftp(int consumer) {
    GenericFileFilter<?> share = file -> Math.floorMod(file.getFileName().hashCode(), CONSUMERS) == consumer;
    bindToRegistry("share" + consumer, share);
    return option("sftp") + "&filter=#share" + consumer
        + "&useUserKnownHostsFile=false&strictHostKeyChecking=yes&preferredAuthentications=password"
        + "&binary=true&stepwise=false&autoCreate=false&fastExistsCheck=true&existDirCheckUsingLs=false"
        + "&bulkRequests=256&bufferSize=1048576&ciphers=" + System.getProperty("cipher", "aes128-ctr")
        + "&move=../processed&initialDelay=0&repeatCount=1&synchronous=true&pollStrategy=#pass"
        + switch (System.getProperty("download", "memory")) {
          case "disk" -> "&localWorkDirectory=" + option("java.io.tmpdir");
          case "stream" -> "&streamDownload=true";
          default -> "";
        };
  }
}
