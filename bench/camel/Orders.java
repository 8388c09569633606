import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.io.InputStream;
import java.util.Iterator;
import java.util.List;
import org.apache.camel.model.RouteDefinition;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Orders to PostgreSQL: a transaction for each file, and one statement for each batch of orders and their lines. */
class Orders extends Job {
  private static final String INSERT = """
      with added as (
        insert into orders (supplier_code, currency, order_id, order_date, order_total)
        select 'GREENFIELD', 'USD', *
        from unnest(cast(:#orderId as text[]), cast(:#orderDate as date[]), cast(:#orderTotal as numeric[]))
        returning id, order_id
      )
      insert into order_lines (order_id, line_number, sku, description, quantity, unit_price, line_total)
      select id, number, sku, description, quantity, price, total
      from unnest(
        cast(:#lineOrderId as text[]), cast(:#number as integer[]), cast(:#sku as text[]),
        cast(:#description as text[]), cast(:#quantity as numeric[]), cast(:#unitPrice as numeric[]),
        cast(:#lineTotal as numeric[])
      ) line (order_id, number, sku, description, quantity, price, total)
      join added using (order_id)""";

  private TransactionTemplate transaction;

  @Override
  @SuppressWarnings("unchecked")
  public void configure() throws Exception {
    var pool = new HikariConfig();
    pool.setJdbcUrl(option("jdbc"));
    pool.setMaximumPoolSize(CONSUMERS);
    var database = new HikariDataSource(pool);
    bindToRegistry("database", database);
    transaction = new TransactionTemplate(new DataSourceTransactionManager(database));
    super.configure();
    var store = from("direct:store");
    if (Boolean.getBoolean("xml")) store.setBody(file -> new XmlRows(file.getIn().getBody(InputStream.class)));
    else store.unmarshal(streamingCsv());
    store.split().body(rows -> new OrderBatches((Iterator<List<String>>) rows)).streaming().stopOnException()
        .to("sql:" + INSERT.replaceAll("\\s+", " ") + "?dataSource=#database&parametersCount=10");
  }

  @Override
  void define(RouteDefinition files, int consumer) {
    // What transacted() does, without the start-up of camel-spring.
    var routes = getContext().createProducerTemplate();
    files.process(file -> transaction.executeWithoutResult(status -> routes.send("direct:store", file)));
  }
}
