#pragma once

// Writes the journal, a run's record of its attempts, checkpoints and faults. history.hpp reads it.

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/recovery/tuned.hpp"

namespace perdure::engine {

// One line of the journal, built without the heap and without locks, so that a signal handler may make one.
// A text that does not fit is cut short; the line is always valid JSON.
class JournalEntry {
 public:
  explicit JournalEntry(std::string_view event);

  JournalEntry& text(std::string_view key, std::string_view value);
  JournalEntry& number(std::string_view key, std::int64_t value);
  JournalEntry& real(std::string_view key, double value);  // finite
  JournalEntry& flag(std::string_view key, bool value);
  JournalEntry& hex(std::string_view key, std::uint64_t value);
  JournalEntry& tuning(const Tuned& tuned) {
    return real("skin", tuned.skin).number("threads_per_particle", tuned.lanes);
  }

 private:
  friend class Journal;
  bool begin(std::string_view key);
  void put(std::string_view raw);
  void put_number(std::int64_t value);

  std::array<char, 8192> line_;
  std::size_t size_ = 0;
};

// Appends to journal.jsonl, a line a write, from any thread. Only the directory's owner opens it.
class Journal {
 public:
  explicit Journal(std::string path);  // exit 74 if it cannot be opened
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  void add(const JournalEntry& entry);  // exit 74 if the line was lost
  // This is for a process that is failing already. It returns false if the line was lost.
  bool try_add(const JournalEntry& entry) noexcept;

 private:
  std::string path_;
  int file_;
  std::atomic<bool> torn_ = false;
};

std::string journal_path(const std::string& directory);

}  // namespace perdure::engine
