import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.util.Properties;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;

/**
 * Connects with each client file whose path it reads, as Kafka's tools do, and answers with one line. One JVM serves
 * them all, since starting one takes longer than connecting. The line "settings" asks for the names of all settings.
 */
public class Connect {
    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println(line.equals("settings") ? String.join(" ", new TreeSet<>(AdminClientConfig.configNames())) : connect(line));
        }
    }

    static String connect(String path) throws Exception {
        var settings = new Properties();
        try (var file = new FileInputStream(path)) {
            settings.load(file);
        }
        var allowed = "org.apache.kafka.sasl.oauthbearer.allowed.";
        System.setProperty(allowed + "urls", settings.getProperty("sasl.oauthbearer.token.endpoint.url", ""));
        System.setProperty(allowed + "files", String.join(",", settings.stringPropertyNames().stream()
            .filter(name -> name.endsWith(".file")).map(settings::getProperty).toList()));
        try (var admin = Admin.create(settings)) {
            admin.listTopics().names().get();
            return "connects";
        } catch (Exception e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            return "fails: " + cause.toString().replace('\n', ' ');
        }
    }
}
