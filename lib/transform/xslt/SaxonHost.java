import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.net.URI;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import javax.xml.transform.Source;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.lib.*;
import net.sf.saxon.s9api.*;
import net.sf.saxon.trans.XPathException;
import net.sf.saxon.type.BuiltInAtomicType;
import net.sf.saxon.value.StringValue;

/**
 * Keeps Saxon-HE warm between batches, and keeps a stylesheet from the network and from files that are not its own.
 * Saxon's command line can do neither. saxon-he.ts starts it, and describes the requests and answers.
 */
public class SaxonHost {
  static final int DONE = 0, MISTAKE = 1, FAILURE = 2;
  static final Map<String, SaxonHost> programs = new HashMap<>();

  record Answer(int outcome, long sideBytes, ByteArrayOutputStream result, String messages) {}

  final Processor processor = new Processor(false);
  final List<Path> folders = new ArrayList<>();
  final Map<Path, Long> sideFiles = new ConcurrentHashMap<>();
  final List<XmlProcessingError> mistakes = new ArrayList<>();
  XsltExecutable executable;

  public static void main(String[] arguments) throws Exception {
    // Java's own limits would refuse ordinary large files. filehub has applied the DOCTYPE, and its own limits.
    for (var limit : "maxGeneralEntitySizeLimit totalEntitySizeLimit maxElementDepth elementAttributeLimit".split(" ")) {
      System.setProperty("jdk.xml." + limit, "0");
    }
    System.setProperty("javax.xml.accessExternalDTD", "");
    var in = new DataInputStream(System.in);
    var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    var workers = Executors.newFixedThreadPool(Integer.parseInt(arguments[0]));
    var writer = Executors.newSingleThreadExecutor();
    try {
      while (true) {
        List<String> names = list(in), folders = list(in), params = list(in), input = list(in);
        if (!programs.containsKey(names.get(0))) programs.put(names.get(0), new SaxonHost(names.get(0), folders));
        var program = programs.get(names.get(0));
        var answer = workers.submit(() -> program.answer(names.get(1), names.get(2), params, input));
        writer.execute(() -> write(answer, out));
      }
    } catch (EOFException end) {
      Runtime.getRuntime().halt(0);
    } catch (Throwable error) {
      fail(error);
    }
  }

  SaxonHost(String path, List<String> allowed) throws IOException {
    for (var folder : allowed) folders.add(Path.of(folder).toRealPath());
    var configuration = processor.getUnderlyingConfiguration();
    processor.setConfigurationProperty(Feature.ALLOW_EXTERNAL_FUNCTIONS, false);
    var loadsDtd = "http://apache.org/xml/features/nonvalidating/load-external-dtd";
    configuration.setParseOptions(configuration.getParseOptions().withParserFeature(loadsDtd, false));
    configuration.setResourceResolver(this::resolve);
    configuration.setUnparsedTextURIResolver((uri, encoding, settings) ->
        new StandardUnparsedTextResolver().resolve(allowed(uri.toString()).toUri(), encoding, settings));
    configuration.setCollectionFinder((context, uri) -> {
      throw new XPathException("a stylesheet may not read collections");
    });
    var compiler = processor.newXsltCompiler();
    compiler.setErrorList(mistakes);
    try {
      executable = compiler.compile(new StreamSource(new File(path)));
    } catch (SaxonApiException error) {
      mistakes.removeIf(XmlProcessingError::isWarning);
    }
  }

  Answer answer(String name, String url, List<String> params, List<String> input) {
    var result = new ByteArrayOutputStream();
    if (executable == null) {
      var mistake = mistakes.get(0);
      return new Answer(MISTAKE, 0, result, describe(name, mistake.getMessage(), mistake.getLocation()));
    }
    var messages = new StringJoiner("\n");
    try {
      if (!input.isEmpty()) transform(new StreamSource(read(input), url), params, result, messages);
      return new Answer(DONE, sideFiles.values().stream().mapToLong(size -> size).sum(), result, messages.toString());
    } catch (Exception error) {
      var location = error.getCause() instanceof XPathException cause ? cause.getLocator() : null;
      var reason = describe(name, (error.getMessage() + " " + messages).trim(), location);
      return new Answer(FAILURE, 0, new ByteArrayOutputStream(), reason);
    }
  }

  void transform(Source source, List<String> params, OutputStream result, StringJoiner messages) throws Exception {
    var transformer = executable.load();
    for (int index = 0; index < params.size(); index += 2) {
      var value = new StringValue(params.get(index + 1), BuiltInAtomicType.UNTYPED_ATOMIC);
      transformer.setParameter(new QName(params.get(index)), XdmValue.wrap(value));
    }
    transformer.setErrorReporter(error -> {});
    transformer.setMessageHandler(message -> messages.add(message.getStringValue()));
    var serializer = processor.newSerializer(result);
    serializer.setOutputProperty(Serializer.Property.METHOD, "xml");
    serializer.setOutputProperty(Serializer.Property.ENCODING, "UTF-8");
    transformer.setSource(source);
    transformer.setDestination(serializer);
    transformer.transform();
  }

  Source resolve(ResourceRequest request) throws XPathException {
    if (ResourceRequest.EXTERNAL_ENTITY_NATURE.equals(request.nature)) {
      throw new XPathException(request.uri + " is an external entity, and those are never read");
    }
    return new StreamSource(allowed(request.uri).toFile());
  }

  /** A partner's data can steer document(), so it reaches only files in and below the stylesheet's folders. */
  Path allowed(String uri) throws XPathException {
    try {
      var path = Path.of(new URI(uri));
      if (uri.startsWith("file:") && Files.isRegularFile(path) && folders.stream().anyMatch(path.toRealPath()::startsWith)) {
        sideFiles.put(path, Files.size(path));
        return path;
      }
    } catch (Exception notAFile) {
      // It is refused below, like any other.
    }
    throw new XPathException(uri + " is not a file in or below the stylesheet's folder");
  }

  static String describe(String name, String message, Location location) {
    var place = location == null ? "" : " (line " + location.getLineNumber() + " of " + location.getSystemId() + ")";
    return name + ": " + message + place;
  }

  static InputStream read(List<String> input) throws IOException {
    var pieces = new ArrayList<InputStream>();
    try (var file = input.get(0).isEmpty() ? null : new RandomAccessFile(input.get(0), "r")) {
      for (var piece : input.subList(1, input.size())) {
        pieces.add(new ByteArrayInputStream(piece.startsWith("=") ? piece.substring(1).getBytes(UTF_8) : read(file, piece)));
      }
    }
    return new SequenceInputStream(Collections.enumeration(pieces));
  }

  static byte[] read(RandomAccessFile file, String range) throws IOException {
    var ends = Arrays.stream(range.split(" ")).mapToLong(Long::parseLong).toArray();
    var bytes = new byte[Math.toIntExact(ends[1] - ends[0])];
    file.seek(ends[0]);
    file.readFully(bytes);
    return bytes;
  }

  static List<String> list(DataInputStream in) throws IOException {
    var fields = new ArrayList<String>();
    for (int left = in.readInt(); left > 0; left--) fields.add(new String(in.readNBytes(in.readInt()), UTF_8));
    return fields;
  }

  static void write(Future<Answer> coming, DataOutputStream out) {
    try {
      var answer = coming.get();
      var messages = answer.messages.getBytes(UTF_8);
      for (long number : new long[] {answer.outcome, answer.sideBytes, answer.result.size(), messages.length}) {
        out.writeInt((int) number);
      }
      answer.result.writeTo(out);
      out.write(messages);
      out.flush();
    } catch (Throwable error) {
      fail(error);
    }
  }

  static void fail(Throwable error) {
    System.err.println(error);
    Runtime.getRuntime().halt(1);
  }
}
