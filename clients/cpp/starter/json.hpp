// Just enough JSON that the bot builds with no library.
#pragma once

#include <cctype>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Any value. As in protobuf, what is missing reads as zero or empty.
struct Json {
    bool present = false;
    double number = 0;  // 1 for true.
    std::string text;
    std::vector<Json> items;        // Of an array, or an object's values.
    std::vector<std::string> keys;  // Of an object.

    const Json& operator[](std::string_view key) const {
        static const Json missing;
        for (std::size_t i = 0; i < keys.size(); ++i) {
            if (keys[i] == key) return items[i];
        }
        return missing;
    }

    explicit operator int() const { return static_cast<int>(number); }
    explicit operator std::string() const { return text; }

    template <typename T>
    std::vector<T> list() const {
        std::vector<T> result;
        for (const Json& item : items) result.push_back(T(item));
        return result;
    }

    template <typename T>
    std::optional<T> optional() const {
        return present ? std::optional<T>(T(*this)) : std::nullopt;
    }
};

inline std::string json_quote(std::string_view text) {
    std::string quoted = "\"";
    for (const unsigned char letter : text) {
        char written[8];
        std::snprintf(written, sizeof written, letter == '"' || letter == '\\' || letter < ' ' ? "\\u%04x" : "%c", letter);
        quoted += written;
    }
    return quoted + '"';
}

class JsonReader {
public:
    explicit JsonReader(std::string_view text) : rest_(text) {}

    Json value() {
        Json json;
        json.present = !eat("null");
        if (!json.present || eat("false")) return json;
        if (eat("true")) {
            json.number = 1;
        } else if (eat("\"")) {
            json.text = string();
        } else if (eat("[")) {
            while (more(json, "]")) json.items.push_back(value());
        } else if (eat("{")) {
            while (more(json, "}")) {
                expect("\"");
                json.keys.push_back(string());
                expect(":");
                json.items.push_back(value());
            }
        } else {
            json.number = std::stod(take(rest_.find_first_not_of("+-.0123456789Ee")));
        }
        return json;
    }

private:
    bool more(const Json& so_far, std::string_view close) {
        if (eat(close)) return false;
        if (!so_far.items.empty()) expect(",");
        return true;
    }

    std::string string() {
        std::string result = take(rest_.find_first_of("\"\\"));
        while (take(1).at(0) == '\\') {
            result += escaped();
            result += take(rest_.find_first_of("\"\\"));
        }
        return result;
    }

    std::string escaped() {
        const std::string letter = take(1);
        if (letter != "u") {
            const auto index = std::string_view("bfnrt").find(letter.at(0));
            return index == std::string_view::npos ? letter : std::string(1, "\b\f\n\r\t"[index]);
        }
        auto code = std::stoul(take(4), nullptr, 16);
        if (code >> 10 == 0xD800 >> 10 && rest_.substr(0, 2) == "\\u") {  // A surrogate pair.
            code = 0x10000 + ((code & 0x3FF) << 10) + (std::stoul(take(6).substr(2), nullptr, 16) & 0x3FF);
        }
        const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        std::string utf8(1, static_cast<char>("\x00\xC0\xE0\xF0"[tail] | code >> 6 * tail));
        for (int i = tail - 1; i >= 0; --i) utf8 += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
        return utf8;
    }

    std::string take(std::size_t size) {
        std::string taken(rest_.substr(0, size));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    void expect(std::string_view word) {
        if (!eat(word)) throw std::runtime_error("JSON: expected " + std::string(word) + " before " + take(20));
    }

    bool eat(std::string_view word) {
        while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_.front()))) rest_.remove_prefix(1);
        const bool found = rest_.substr(0, word.size()) == word;
        if (found) rest_.remove_prefix(word.size());
        return found;
    }

    std::string_view rest_;
};
