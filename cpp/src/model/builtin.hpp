#pragma once

namespace fercore {

bool has_builtin_models();

}  // namespace fercore
