// Writes down each virtual call, and makes the arguments that both languages pass.
#include <NvInfer.h>
#include <NvOnnxParser.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <type_traits>

using namespace nvinfer1;

// Argument number i is made of the bytes at pattern + i * STRIDE, or points to them.
constexpr int STRIDE = 128;
constexpr int RESULT = 15;
alignas(16) inline unsigned char pattern[(RESULT + 1) * STRIDE];

inline std::string journal;

template <class T> T argument(int i) {
    unsigned char* bytes = pattern + i * STRIDE;
    if constexpr (std::is_void_v<T>) {
        return;
    } else if constexpr (std::is_reference_v<T>) {
        return *reinterpret_cast<std::remove_reference_t<T>*>(bytes);
    } else if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<T>(bytes);
    } else if constexpr (std::is_same_v<T, bool>) {
        return i % 2 == 1;
    } else {
        T value;
        std::memcpy(&value, bytes, sizeof value);
        return value;
    }
}

inline void show_bytes(void const* bytes, size_t size) {
    for (size_t i = 0; i < size; ++i) {
        char hex[3];
        std::snprintf(hex, sizeof hex, "%02x", static_cast<unsigned char const*>(bytes)[i]);
        journal += hex;
    }
    journal += ' ';
}

// Shapes are shown by content, as a public method may pass on a reference to its own copy.
// Padding is left out.
template <class T> void show(T value) {
    using Plain = std::remove_cv_t<std::remove_reference_t<T>>;
    if constexpr (std::is_same_v<Plain, Dims>) {
        show_bytes(&value.nbDims, sizeof value.nbDims);
        show_bytes(value.d, sizeof value.d);
    } else if constexpr (std::is_same_v<Plain, Weights>) {
        show_bytes(&value.type, sizeof value.type);
        show_bytes(&value.values, sizeof value.values);
        show_bytes(&value.count, sizeof value.count);
    } else if constexpr (std::is_reference_v<T> && !std::is_same_v<Plain, Permutation>) {
        void const* address = &value;
        show_bytes(&address, sizeof address);
    } else {
        show_bytes(&value, sizeof value);
    }
}

template <class T> void show_size() {
    size_t size = sizeof(void*);
    if constexpr (std::is_void_v<T>) {
        size = 0;
    } else if constexpr (!std::is_reference_v<T>) {
        size = sizeof(T);
    }
    journal += std::to_string(size) + ' ';
}

// Appends "function|arguments|the sizes of the arguments and the result".
template <class Signature> struct Recorder;
template <class R, class... A> struct Recorder<R(A...)> {
    static R call(char const* function, A... arguments) {
        journal += function;
        journal += '|';
        (show<A>(arguments), ...);
        journal += '|';
        (show_size<A>(), ...);
        show_size<R>();
        return argument<R>(RESULT);
    }
};
