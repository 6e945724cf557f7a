#include "physics/kernels/bound_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

using Type = Parameter::Type;

bool is_vector(const Parameter& parameter) {
  return parameter.type == Type::vector32 || parameter.type == Type::vector64;
}
bool is_single(const Parameter& parameter) {
  return parameter.type == Type::real32 || parameter.type == Type::vector32;
}
bool is_real(const Parameter& parameter) {
  return is_vector(parameter) || parameter.type == Type::real32 || parameter.type == Type::real64;
}

// A scalar is passed as the x of a vector.
void store(std::byte* kernel, const Parameter& parameter, Vec3d value) {
  const auto put = [&](auto converted) {
    std::memcpy(kernel + parameter.offset, &converted, sizeof(converted));
  };
  switch (parameter.type) {
    case Type::real32: return put(static_cast<float>(value.x));
    case Type::real64: return put(value.x);
    case Type::integer:
    case Type::choice: return put(static_cast<int>(value.x));
    case Type::boolean: return put(value.x != 0);
    case Type::vector32: return put(value.as<float>());
    case Type::vector64: return put(value);
    case Type::custom: return;
  }
}

double checked(const Parameter& parameter, const Setting& setting, double value) {
  const ParameterRange& range = parameter.range;
  if (value < range.low || value > range.high || (range.excludes_low && value == range.low)) {
    setting.refuse(fmt::format("must be {}, not {}", describe_range(range), value));
  }
  const double size = math::abs(value);
  if (is_single(parameter) && value != 0 && (size > 0x1p127 || size < 0x1p-126)) {
    setting.refuse(fmt::format("{} is beyond single precision; choose other units", value));
  }
  if (parameter.type == Type::integer && size >= 0x1p31)
    setting.refuse(fmt::format("{} is too large", value));
  return value;
}

Vec3d value_of(const Parameter& parameter, const Setting& setting) {
  if (parameter.type == Type::boolean) return {setting.boolean() ? 1. : 0.};
  if (parameter.type == Type::choice) return {static_cast<double>(setting.choice(parameter.options))};
  if (parameter.type == Type::integer)
    return {checked(parameter, setting, static_cast<double>(setting.integer()))};
  if (!is_vector(parameter)) return {checked(parameter, setting, setting.real())};

  const std::vector<Setting>& parts = setting.list();
  if (parts.size() != 2 && parts.size() != 3) setting.refuse("must be [x, y, z], or [x, y] for a z of 0");
  Vec3d value;
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    value[static_cast<int>(axis)] = checked(parameter, parts[axis], parts[axis].real());
  }
  return value;
}

Vec3d fallback_of(const Parameter& parameter) {
  const double value = parameter.fallback.value_or(0);
  return is_vector(parameter) ? Vec3d{value, value, value} : Vec3d{value};
}

Vec3d along(Vec3d from, Vec3d to, double progress) {
  return progress == 1 ? to : from + progress * (to - from);
}

}  // namespace

BoundKernel::BoundKernel(const KernelType& type, KernelSetup setup, std::size_t ramp_layers,
                         DefaultKeys& defaults, const std::vector<Derived>& derived)
    : type_(&type), bytes_(type.size) {
  type.construct(bytes_.data());
  for (const Parameter& parameter : type.parameters) {
    if (parameter.type == Type::custom) continue;
    if (parameter.offset >= type.size) {
      refuse_input("the kernel \"{}\" declares \"{}\" on something that is not its member", type.name,
                   parameter.name);
    }
    const auto gives = [&](const Setting& layer) { return layer.find(parameter.name).has_value(); };
    const auto layer = std::find_if(setup.layers.begin(), setup.layers.end(), gives);
    const auto mixed = std::find_if(derived.begin(), derived.end(),
                                    [&](const Derived& d) { return d.name == parameter.name; });
    if (mixed != derived.end()) {
      store(bytes_.data(), parameter, {mixed->from});
      if (mixed->from != mixed->to) ramps_.push_back({&parameter, {mixed->from}, {mixed->to}});
    } else if (layer == setup.layers.end() && parameter.fallback) {
      store(bytes_.data(), parameter, fallback_of(parameter));
    } else {
      const auto depth = static_cast<std::size_t>(layer - setup.layers.begin());
      read(parameter, setup.at(parameter.name), depth < ramp_layers,
           std::count_if(layer, setup.layers.end(), gives) == 1, defaults);
    }
  }
  if (type.load != nullptr) {
    setup.kernel = bytes_.data();
    type.load(bytes_.data(), setup);
    constants_ = std::move(setup.constants);
  }
}

void BoundKernel::read(const Parameter& parameter, const Setting& setting, bool may_ramp, bool is_only_source,
                       DefaultKeys& defaults) {
  if (setting.kind() != Setting::Kind::table || !is_real(parameter)) {
    const Vec3d value = value_of(parameter, setting);
    if (is_only_source && parameter.fallback && value == fallback_of(parameter)) defaults.add(setting);
    store(bytes_.data(), parameter, value);
    return;
  }
  if (!may_ramp)
    setting.refuse("a ramp belongs to a stage: give a number here, and the ramp under that stage's `forces`");
  setting.allow_only({"from", "to"});
  ramps_.push_back(
      {&parameter, value_of(parameter, setting.at("from")), value_of(parameter, setting.at("to"))});
  store(bytes_.data(), parameter, ramps_.back().from);
}

double BoundKernel::value(const Parameter& parameter, double progress) const {
  for (const Ramp& ramp : ramps_) {
    if (ramp.parameter == &parameter) return along(ramp.from, ramp.to, progress).x;
  }
  const auto get = [&](auto number) {
    std::memcpy(&number, bytes_.data() + parameter.offset, sizeof(number));
    return static_cast<double>(number);
  };
  return is_single(parameter) ? get(0.f) : get(0.);
}

void BoundKernel::write(std::byte* kernel, double progress, const Context& context) const {
  std::memcpy(kernel, bytes_.data(), type_->size);
  for (const Ramp& ramp : ramps_) store(kernel, *ramp.parameter, along(ramp.from, ramp.to, progress));
  type_->prepare(kernel, context);
}

void BoundKernel::plan_constants(StateRegistry& registry, const std::string& name) {
  for (KernelConstant& constant : constants_) registry.constant(name, constant.on_device, constant.bytes);
}

void BoundKernel::point_to_device(std::byte* kernel) const {
  for (const KernelConstant& constant : constants_) {
    std::memcpy(kernel + constant.pointer_offset, &constant.on_device, sizeof(constant.on_device));
  }
}

std::vector<std::string> with_parameters(std::vector<std::string> keys, const KernelType& type) {
  for (const Parameter& parameter : type.parameters) keys.push_back(parameter.name);
  return keys;
}

std::string describe_range(const ParameterRange& range) {
  if (std::isfinite(range.low) && std::isfinite(range.high)) {
    return fmt::format(fmt::runtime(range.excludes_low ? "above {} and at most {}" : "from {} to {}"),
                       range.low, range.high);
  }
  if (std::isfinite(range.low))
    return fmt::format("{} {}", range.excludes_low ? "above" : "at least", range.low);
  return std::isfinite(range.high) ? fmt::format("at most {}", range.high) : "";
}

}  // namespace perdure::engine
