#include "model/builtin.hpp"

#include "fercore/model.hpp"

#if defined(FERCORE_MODEL_DIR)

bool fercore::has_builtin_models() { return true; }

#if defined(__APPLE__)
#define FERCORE_READ_ONLY "__TEXT,__const"
#define FERCORE_HIDDEN ".private_extern "
#else
#define FERCORE_READ_ONLY ".rodata"
#define FERCORE_HIDDEN ".hidden "
#endif

// The assembler includes the file: compiling it as an array takes far longer.
#define FERCORE_LABEL(name) ".globl " name "\n" FERCORE_HIDDEN name "\n" name ":\n"
#define FERCORE_EMBED(name)                                                                        \
  asm(".pushsection " FERCORE_READ_ONLY                                                            \
      "\n" FERCORE_LABEL("fercore_" #name "_begin") ".incbin \"" FERCORE_MODEL_DIR "/" #name       \
                                                    ".fer\"\n" FERCORE_LABEL(                      \
                                                        "fercore_" #name "_end") ".popsection\n"); \
  extern const char name##_begin[] asm("fercore_" #name "_begin");                                 \
  extern const char name##_end[] asm("fercore_" #name "_end");                                     \
  static std::string_view name##_file() {                                                          \
    return {name##_begin, std::size_t(name##_end - name##_begin)};                                 \
  }

#else

bool fercore::has_builtin_models() { return false; }

#define FERCORE_EMBED(name)                                                                      \
  static std::string_view name##_file() {                                                        \
    throw fercore::ModelError("this build has no built-in models; load a model and a detector"); \
  }

#endif

FERCORE_EMBED(expression)
FERCORE_EMBED(detector)

std::string_view fercore::builtin_model_file() { return expression_file(); }
std::string_view fercore::builtin_detector_file() { return detector_file(); }
