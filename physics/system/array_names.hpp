#pragma once

// The names of a system's arrays in a snapshot, and so in a checkpoint.
namespace perdure::engine::array_names {

inline constexpr const char* box = "box/cell";           // origin, lengths, xy, xz, yz
inline constexpr const char* boundary = "box/boundary";  // periodic on x, y and z; dimensions
inline constexpr const char* type_names = "particles/type_names";
inline constexpr const char* id = "particles/id";
inline constexpr const char* type = "particles/type";
inline constexpr const char* mass = "particles/mass";
inline constexpr const char* charge = "particles/charge";
inline constexpr const char* diameter = "particles/diameter";
inline constexpr const char* molecule = "particles/molecule";
inline constexpr const char* label = "particles/label";
inline constexpr const char* force_field = "system/force_field";
inline constexpr const char* position = "particles/position";
inline constexpr const char* image = "particles/image";
inline constexpr const char* velocity = "particles/velocity";
inline constexpr const char* orientation = "particles/orientation";
inline constexpr const char* force = "particles/force";
inline constexpr const char* torque = "particles/torque";
inline constexpr const char* noise_salt = "noise/salt";
inline constexpr const char* analysis_folder = "analysis/";  // left out of the digest

}  // namespace perdure::engine::array_names
