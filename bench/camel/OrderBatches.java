import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Turns CSV rows into batches of whole orders, each batch as the arrays that the insert takes. */
class OrderBatches implements Iterator<Map<String, String[]>> {
  private static final int LINES_PER_BATCH = Integer.getInteger("batch", 5000);

  private final Iterator<List<String>> rows;
  private final Map<String, List<String>> columns = new HashMap<>();
  private List<String> row;

  OrderBatches(Iterator<List<String>> rows) {
    this.rows = rows;
    advance();
  }

  @Override
  public boolean hasNext() {
    return row != null;
  }

  @Override
  public Map<String, String[]> next() {
    columns.clear();
    for (int lines = 0; hasNext() && lines < LINES_PER_BATCH;) lines += addOrder();
    var batch = new HashMap<String, String[]>();
    columns.forEach((name, values) -> batch.put(name, values.toArray(String[]::new)));
    return batch;
  }

  /** Returns the number of its lines. */
  private int addOrder() {
    var orderId = row.get(0);
    add("orderId", orderId);
    add("orderDate", LocalDate.parse(row.get(1)));
    var total = BigDecimal.ZERO;
    int lines = 0;
    for (; hasNext() && row.get(0).equals(orderId); advance()) total = total.add(addLine(++lines));
    add("orderTotal", total);
    return lines;
  }

  /** Returns its total. */
  private BigDecimal addLine(int number) {
    var quantity = new BigDecimal(row.get(4));
    var unitPrice = new BigDecimal(row.get(5));
    var total = quantity.multiply(unitPrice).setScale(2, RoundingMode.HALF_UP);
    add("lineOrderId", row.get(0));
    add("number", number);
    add("sku", row.get(2));
    add("description", row.get(3));
    add("quantity", quantity);
    add("unitPrice", unitPrice);
    add("lineTotal", total);
    return total;
  }

  private void add(String column, Object value) {
    columns.computeIfAbsent(column, name -> new ArrayList<>()).add(value.toString());
  }

  private void advance() {
    row = rows.hasNext() ? rows.next() : null;
  }
}
