import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.security.MessageDigest;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.DefaultMessage;
import org.apache.camel.util.json.Jsoner;

/** Checked timesheet rows to Kafka, in one transaction for each file. */
class Timesheets extends Job {
  private static final Set<String> ROSTER = Set.of(option("roster").split(","));
  private static final int EXPECTED_ROWS = Integer.getInteger("rows");
  private static final boolean IS_WEEKLY = option("layout").equals("weekly");
  private static final DateTimeFormatter DATES =
      IS_WEEKLY ? DateTimeFormatter.ofPattern("dd.MM.uuuu") : DateTimeFormatter.ISO_LOCAL_DATE;
  private static final BigDecimal MAX_DAILY_HOURS = BigDecimal.valueOf(24);
  private static final int MAX_INVALID_PERCENT = 5;

  private record Row(String contractor, LocalDate date, BigDecimal hours, String site) {
    Row(List<String> cells) {
      this(cells.get(0), LocalDate.parse(cells.get(1), DATES), new BigDecimal(cells.get(2).replace(',', '.')),
          cells.get(3));
    }

    String key() {
      return "[\"" + contractor + "\",\"" + date + "\",\"" + site.toUpperCase(Locale.ROOT) + "\"]";
    }

    String json() {
      return "{\"contractor_id\":\"" + Jsoner.escape(contractor) + "\",\"date\":\"" + date + "\",\"hours_worked\":"
          + hours.stripTrailingZeros().toPlainString() + ",\"site_code\":\"" + Jsoner.escape(site) + "\"}";
    }
  }

  @Override
  void define(RouteDefinition files, int consumer) {
    files.unmarshal(streamingCsv().setDelimiter(IS_WEEKLY ? ';' : ',')).process(Timesheets::toMessages)
        .to("kafka:" + option("topic") + "?brokers=" + option("broker")
            + "&transactionalId=" + option("topic") + "-" + consumer + "&requestRequiredAcks=all"
            + "&batchWithIndividualHeaders=true&recordMetadata=false&producerBatchSize=131072&retryBackoffMs=5"
            + "&lingerMs=" + Integer.getInteger("linger", 1));
  }

  @SuppressWarnings("unchecked")
  private static void toMessages(Exchange file) throws Exception {
    var rows = new ArrayList<Row>();
    ((Iterator<List<String>>) file.getMessage().getBody()).forEachRemaining(cells -> rows.add(new Row(cells)));
    var sha256 = MessageDigest.getInstance("SHA-256");
    var messages = new ArrayList<Message>();
    for (var row : valid(rows)) {
      var message = new DefaultMessage(file);
      message.setBody(row.json());
      message.setHeader(KafkaConstants.KEY, row.contractor);
      message.setHeader("filehub-file", file.getMessage().getHeader(Exchange.FILE_NAME));
      message.setHeader("filehub-row-id", HexFormat.of().formatHex(sha256.digest(row.key().getBytes(UTF_8)), 0, 16));
      messages.add(message);
    }
    file.getMessage().removeHeaders("*");
    file.getMessage().setBody(messages);
  }

  private static List<Row> valid(List<Row> rows) {
    var keys = new HashSet<String>();
    var dailyHours = new HashMap<String, BigDecimal>();
    var valid = rows.stream().filter(row ->
        ROSTER.contains(row.contractor) && !row.site.isEmpty() && row.hours.signum() >= 0 && keys.add(row.key())
            && dailyHours.merge(row.contractor + row.date, row.hours, BigDecimal::add).compareTo(MAX_DAILY_HOURS) <= 0
    ).toList();
    if (rows.size() != EXPECTED_ROWS || (rows.size() - valid.size()) * 100 > rows.size() * MAX_INVALID_PERCENT) {
      throw new IllegalArgumentException("The file has " + valid.size() + " valid rows of " + rows.size());
    }
    return valid;
  }
}
