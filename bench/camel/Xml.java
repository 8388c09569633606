import org.apache.camel.Exchange;
import org.apache.camel.builder.ThreadPoolBuilder;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.SplitDefinition;
import org.apache.camel.model.language.XMLTokenizerExpression;

/** A large XML file, posted in parts: split only, transformed and then split, or split and then transformed. */
class Xml extends Job {
  private static final String CONTACTS = "/export/contacts/contact";
  private static final String LEADS = "/*:leads/*:lead";

  @Override
  void define(RouteDefinition files, int consumer) throws Exception {
    var xslt = "xslt:file:" + option("stylesheet") + "?transformerFactoryClass=net.sf.saxon.TransformerFactoryImpl";
    var parts = switch (option("route")) {
      case "split" -> inParallelParts(files, CONTACTS);
      case "split-xslt" -> inParallelParts(files, CONTACTS).to(xslt + "&output=bytes");
      case "xslt-split" -> {
        files.setHeader(Exchange.XSLT_FILE_NAME, constant(option("java.io.tmpdir") + "/result.xml"));
        yield inParallelParts(files.to(xslt + "&output=file"), LEADS);
      }
      default -> throw new IllegalArgumentException("There is no route named " + option("route"));
    };
    parts.convertBodyTo(byte[].class, "UTF-8")
        .setHeader(Exchange.CONTENT_TYPE, constant("application/xml; charset=utf-8"))
        .setHeader("Idempotency-Key", simple("${file:name}-${exchangeProperty.CamelSplitIndex}"))
        .removeHeaders("Camel*")
        .to(option("receiver") + "?httpMethod=POST");
  }

  private SplitDefinition inParallelParts(RouteDefinition route, String path) throws Exception {
    var records = new XMLTokenizerExpression(path);
    records.setMode("w");
    records.setGroup(option("records"));
    int threads = Integer.parseInt(option("threads"));
    var pool = new ThreadPoolBuilder(getContext()).poolSize(threads).maxPoolSize(threads).maxQueueSize(2 * threads);
    return route.split(records).streaming().stopOnException().executorService(pool.build("parts"));
  }
}
