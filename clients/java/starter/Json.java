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
            quoted.append(special ? String.format("\\u%04x", (int) letter) : letter);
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
        return value instanceof List<?> items ? items.stream().map(Json::new).map(read).toList() : List.of();
    }

    <T> T orNull(Function<Json, T> read) {
        return value == null ? null : read.apply(this);
    }

    private static final class Reader {
        private final String text;
        private int at;

        Reader(String text) {
            this.text = text;
        }

        Object value() {
            if (eat("{")) return object();
            if (eat("[")) return array();
            if (eat("\"")) return string();
            if (eat("true")) return true;
            if (eat("false")) return false;
            if (eat("null")) return null;
            int start = at;
            while (at < text.length() && "+-.0123456789Ee".indexOf(text.charAt(at)) >= 0) at++;
            return Double.valueOf(text.substring(start, at));
        }

        private Map<String, Object> object() {
            var fields = new LinkedHashMap<String, Object>();
            while (!eat("}")) {
                if (!fields.isEmpty()) expect(",");
                expect("\"");
                String key = string();
                expect(":");
                fields.put(key, value());
            }
            return fields;
        }

        private List<Object> array() {
            var items = new ArrayList<Object>();
            while (!eat("]")) {
                if (!items.isEmpty()) expect(",");
                items.add(value());
            }
            return items;
        }

        private String string() {
            var result = new StringBuilder();
            for (char letter; (letter = text.charAt(at++)) != '"'; ) {
                result.append(letter == '\\' ? escaped() : letter);
            }
            return result.toString();
        }

        private char escaped() {
            char letter = text.charAt(at++);
            if (letter == 'u') {
                at += 4;
                return (char) Integer.parseInt(text, at - 4, at, 16);
            }
            int index = "bfnrt".indexOf(letter);
            return index < 0 ? letter : "\b\f\n\r\t".charAt(index);
        }

        private void expect(String word) {
            if (!eat(word)) throw new IllegalArgumentException("JSON: expected " + word + " at " + at);
        }

        private boolean eat(String word) {
            while (at < text.length() && Character.isWhitespace(text.charAt(at))) at++;
            boolean found = text.startsWith(word, at);
            if (found) at += word.length();
            return found;
        }
    }
}
