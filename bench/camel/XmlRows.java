import java.io.InputStream;
import java.util.Iterator;
import java.util.List;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** Streams XML orders, with StAX, as the rows that a CSV file of them would have. */
class XmlRows implements Iterator<List<String>> {
  private final XMLStreamReader reader;
  private String orderId, date;
  private List<String> row;

  XmlRows(InputStream file) {
    try {
      reader = XMLInputFactory.newFactory().createXMLStreamReader(file);
    } catch (XMLStreamException cause) {
      throw new IllegalStateException(cause);
    }
    next();
  }

  @Override
  public boolean hasNext() {
    return row != null;
  }

  @Override
  public List<String> next() {
    var current = row;
    try {
      for (row = null; row == null && reader.hasNext();) {
        if (reader.next() == XMLStreamReader.START_ELEMENT) readElement();
      }
    } catch (XMLStreamException cause) {
      throw new IllegalStateException(cause);
    }
    return current;
  }

  private void readElement() {
    if (reader.getLocalName().equals("purchaseOrder")) {
      orderId = attribute("id");
      date = attribute("date");
    } else if (reader.getLocalName().equals("item")) {
      row = List.of(orderId, date, attribute("code"), attribute("name"), attribute("units"), attribute("price"));
    }
  }

  private String attribute(String name) {
    return reader.getAttributeValue(null, name);
  }
}
