import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/**
 * Apache Iceberg's REST adapter, on loopback only. Its arguments are a port, and the catalog's properties as key=value.
 * A table's properties that begin with "vend." are given to its readers as their configuration, without that prefix.
 */
public class RestCatalog {
    public static void main(String[] arguments) throws Exception {
        var properties = new HashMap<String, String>();
        for (int i = 1; i < arguments.length; i++) {
            var pair = arguments[i].split("=", 2);
            properties.put(pair[0], pair[1]);
        }
        var catalog = new JdbcCatalog();
        catalog.initialize("test", properties);
        var adapter = new RESTCatalogAdapter(catalog) {
            @Override
            protected <T extends RESTResponse> T execute(
                    HTTPRequest request, Class<T> type, Consumer<ErrorResponse> onError, Consumer<Map<String, String>> onHeaders) {
                T response = super.execute(request, type, onError, onHeaders);
                if (response instanceof LoadTableResponse table) {
                    table.tableMetadata().properties().forEach((key, value) -> {
                        if (key.startsWith("vend.")) {
                            table.config().put(key.substring("vend.".length()), value);
                        }
                    });
                }
                return response;
            }
        };
        var handler = new ServletContextHandler();
        handler.addServlet(new ServletHolder(new RESTCatalogServlet(adapter)), "/*");
        var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
        server.setHandler(handler);
        server.start();
    }
}
