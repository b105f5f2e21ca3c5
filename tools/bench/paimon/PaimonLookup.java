import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.query.LocalTableQuery;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataTypes;

/**
 * Arguments: a directory, a count of rows and a count of probes. It writes the benchmark's table, then answers each
 * line of its input with the seconds that one batch of random probes took, and how many of them hit.
 */
public class PaimonLookup {
    private static final SplittableRandom RANDOM = new SplittableRandom(1);

    public static void main(String[] arguments) throws Exception {
        int rowCount = Integer.parseInt(arguments[1]);
        int probeCount = Integer.parseInt(arguments[2]);
        IOManager scratch = IOManager.create(arguments[0] + "/scratch");
        FileStoreTable table = createTable(arguments[0] + "/warehouse");
        fill(table, rowCount, scratch);
        try (LocalTableQuery query = table.newLocalTableQuery().withIOManager(scratch)) {
            for (Split split : table.newReadBuilder().newScan().plan().splits()) {
                DataSplit files = (DataSplit) split;
                query.refreshFiles(files.partition(), files.bucket(), List.of(), files.dataFiles());
            }
            BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
            while (requests.readLine() != null) {
                probe(query, RANDOM.ints(probeCount, 0, 2 * rowCount).toArray());
            }
        }
    }

    private static FileStoreTable createTable(String warehouse) throws Exception {
        Catalog catalog = CatalogFactory.createCatalog(CatalogContext.create(new Path(warehouse)));
        Identifier name = Identifier.create("bench", "orders");
        catalog.createDatabase("bench", true);
        Schema schema = Schema.newBuilder()
                .column("order_id", DataTypes.INT())
                .column("product", DataTypes.STRING())
                .column("shop", DataTypes.STRING())
                .column("quantity", DataTypes.INT())
                .column("price", DataTypes.INT())
                .column("ordered_at", DataTypes.TIMESTAMP(6))
                .column("customer_id", DataTypes.INT())
                .primaryKey("order_id")
                .option("bucket", "1")
                .build();
        catalog.createTable(name, schema, false);
        return (FileStoreTable) catalog.getTable(name);
    }

    private static BinaryString text(int length) {
        return BinaryString.fromString(Long.toHexString(RANDOM.nextLong() | Long.MIN_VALUE).substring(16 - length));
    }

    private static void fill(FileStoreTable table, int rowCount, IOManager scratch) throws Exception {
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (BatchTableWrite write = builder.newWrite().withIOManager(scratch);
                BatchTableCommit commit = builder.newCommit()) {
            for (int key = 0; key < rowCount; key++) {
                write.write(GenericRow.of(key, text(10), text(5), RANDOM.nextInt(10), RANDOM.nextInt(1000),
                        Timestamp.fromEpochMillis(RANDOM.nextInt(1_000_000_000)), RANDOM.nextInt(1_000_000)));
            }
            commit.commit(write.prepareCommit());
        }
    }

    private static void probe(LocalTableQuery query, int[] keys) throws Exception {
        int hits = 0;
        long start = System.nanoTime();
        for (int key : keys) {
            InternalRow row = query.lookup(BinaryRow.EMPTY_ROW, 0, GenericRow.of(key));
            hits += row != null && row.getInt(0) == key ? 1 : 0;
        }
        System.out.println((System.nanoTime() - start) / 1e9 + " " + hits);
    }
}
