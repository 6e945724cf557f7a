// perdure schema: config_schema.json, with a table added for each kernel of this engine.

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "physics/kernels/registry.hpp"
#include "tools/build/kernel_json.hpp"
#include "tools/commands/command.hpp"

namespace perdure::engine {

extern const char* const config_schema;

namespace {

using Json = nlohmann::ordered_json;

Json table_of(Json properties, Json others = false) {
  return {
      {"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", std::move(others)}};
}

Json by_type_name(Json each) { return {{"type", "object"}, {"additionalProperties", std::move(each)}}; }

Json number_in(const ParameterRange& range, const char* type) {
  Json number{{"type", type}};
  if (std::isfinite(range.low)) number[range.excludes_low ? "exclusiveMinimum" : "minimum"] = range.low;
  if (std::isfinite(range.high)) number["maximum"] = range.high;
  return number;
}

Json values_of(const Parameter& parameter, bool may_ramp) {
  using enum Parameter::Type;
  Json value = number_in(parameter.range, "number");
  switch (parameter.type) {
    case custom: return Json::object();
    case boolean: return {{"type", "boolean"}};
    case choice: return {{"enum", parameter.options}};
    case integer: return number_in(parameter.range, "integer");
    case vector32:
    case vector64: value = {{"type", "array"}, {"items", value}, {"minItems", 2}, {"maxItems", 3}}; break;
    default: break;
  }
  if (!may_ramp) return value;
  Json ramp = table_of({{"from", value}, {"to", value}});
  ramp["required"] = Json::array({"from", "to"});
  return {{"anyOf", Json::array({value, ramp})}};
}

Json parameters_of(const KernelType& type) {
  Json properties = Json::object();
  for (const Parameter& parameter : type.parameters) {
    Json& property = properties[parameter.name] = values_of(parameter, type.family == Family::integrator);
    if (!parameter.meaning.empty()) property["description"] = parameter.meaning;
    if (parameter.fallback && std::isfinite(*parameter.fallback)) property["default"] = default_of(parameter);
  }
  return properties;
}

Json kind_table(const KernelType& type, const Json& shared_keys) {
  Json properties{{"kind", {{"const", type.name}, {"description", type.summary}}}};
  properties.update(shared_keys);
  properties.update(parameters_of(type));
  Json table = table_of(properties, type.allows_other_keys);
  table["title"] = type.name;
  table["required"] = Json::array({"kind"});
  return table;
}

// `is_default` says that its kind means this kernel where there is no `on`.
Json force_table(const KernelType& type, const Json& definitions, bool is_default) {
  const bool is_pair = type.family == Family::pair && type.make_force == nullptr;
  const Json others = type.allows_other_keys ? Json{{"type", "number"}} : Json(false);
  Json keys = definitions["every_force"]["properties"], own = parameters_of(type);
  if (is_pair) {
    keys.update(definitions["every_pair_force"]["properties"]);
    own["cutoff"] = keys["cutoff"];
  }
  keys["on"]["const"] =
      type.family == Family::external ? "particles" : name_of(type.family) + std::string("s");
  keys["params"].update(by_type_name(is_pair ? by_type_name(table_of(own, others)) : table_of(own, others)));
  Json table = kind_table(type, keys);
  table["additionalProperties"] = others;
  if (!is_default) table["required"].push_back("on");
  return table;
}

class Schema final : public Command {
 public:
  void declare(Options&) override {}

  Exit run() override {
    Json schema = Json::parse(config_schema);
    Json& definitions = schema["definitions"];
    std::vector<const KernelType*> kernels = registered_kernels();
    std::ranges::stable_partition(kernels, [](const KernelType* type) { return !type->is_built_in(); });
    std::vector<std::string> force_kinds;
    for (const KernelType* type : kernels) {
      if (type->family == Family::integrator) {
        definitions["integrator"]["anyOf"].push_back(
            kind_table(*type, definitions["every_integrator"]["properties"]));
      } else {
        const bool is_first = std::ranges::count(force_kinds, type->name) == 0;
        definitions["force"]["anyOf"].push_back(force_table(*type, definitions, is_first));
        force_kinds.push_back(type->name);
      }
    }
    for (Json& table : definitions["analysis"]["anyOf"]) {
      table["properties"].update(definitions["every_analysis"]["properties"]);
      table.update(
          {{"type", "object"}, {"additionalProperties", false}, {"required", Json::array({"kind"})}});
    }
    for (const char* used : {"every_force", "every_pair_force", "every_integrator", "every_analysis"})
      definitions.erase(used);
    std::puts(json_text(schema, 1).c_str());
    return Exit::finished;
  }
};

const Registered<Schema> schema_command(Topic::checking, "schema",
                                        "Print a JSON Schema of the config, for editors");

}  // namespace
}  // namespace perdure::engine
