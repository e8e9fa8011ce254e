import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Just enough JSON that the bot builds with no library. As in protobuf, what is missing reads as zero or empty.
 *
 * @param value a Map, List, String, Double, Boolean or null
 */
record Json(Object value) {

    static Json parse(String text) {
        return new Json(new Reader(text).value());
    }

    static String quote(String text) {
        var quoted = new StringBuilder("\"");
        for (char letter : text.toCharArray()) {
            boolean special = letter == '"' || letter == '\\' || letter < ' ';
            if (special) quoted.append(String.format("\\u%04x", (int) letter));
            else quoted.append(letter);
        }
        return quoted.append('"').toString();
    }

    Json get(String key) {
        return new Json(value instanceof Map<?, ?> fields ? fields.get(key) : null);
    }

    boolean has(String key) {
        return get(key).value != null;
    }

    int integer() {
        return value instanceof Double number ? number.intValue() : 0;
    }

    String text() {
        return value instanceof String text ? text : "";
    }

    <T> List<T> list(Function<Json, T> read) {
        var results = new ArrayList<T>();
        if (value instanceof List<?> items) {
            for (Object item : items) results.add(read.apply(new Json(item)));
        }
        return results;
    }

    <T> T orNull(Function<Json, T> read) {
        return value == null ? null : read.apply(this);
    }

    /** It reads an array, and calls few methods, since each match starts a new JVM that has compiled nothing yet. */
    private static final class Reader {
        private final char[] text;
        private int at;

        Reader(String text) {
            this.text = text.toCharArray();
        }

        Object value() {
            if (eat('{')) return object();
            if (eat('[')) return array();
            if (eat('"')) return string();
            int start = at;
            while (at < text.length && text[at] > ' ' && text[at] != ',' && text[at] != ']' && text[at] != '}') at++;
            String word = new String(text, start, at - start);
            if (text[start] == 't' || text[start] == 'f') return Boolean.valueOf(word);
            if (text[start] == 'n') return null;
            return number(word);
        }

        private static Double number(String word) {
            boolean isSmallInteger = word.length() < 3;
            return isSmallInteger ? Integer.parseInt(word) : Double.parseDouble(word);
        }

        private Map<String, Object> object() {
            var fields = new LinkedHashMap<String, Object>();
            while (!eat('}')) {
                if (!fields.isEmpty()) expect(',');
                expect('"');
                String key = string();
                expect(':');
                fields.put(key, value());
            }
            return fields;
        }

        private List<Object> array() {
            var items = new ArrayList<Object>();
            while (!eat(']')) {
                if (!items.isEmpty()) expect(',');
                items.add(value());
            }
            return items;
        }

        /** The string's own letters are written over its text, which is never shorter. */
        private String string() {
            int start = at, end = at;
            for (char letter; (letter = text[at++]) != '"'; ) {
                text[end++] = letter == '\\' ? escaped() : letter;
            }
            return new String(text, start, end - start);
        }

        private char escaped() {
            char letter = text[at++];
            if (letter == 'u') {
                at += 4;
                return (char) Integer.parseInt(new String(text, at - 4, 4), 16);
            }
            int index = "bfnrt".indexOf(letter);
            return index < 0 ? letter : "\b\f\n\r\t".charAt(index);
        }

        private void expect(char sign) {
            if (!eat(sign)) throw new IllegalArgumentException("JSON: expected " + sign + " at " + at);
        }

        private boolean eat(char sign) {
            while (text[at] <= ' ') at++;
            boolean found = text[at] == sign;
            if (found) at++;
            return found;
        }
    }
}
