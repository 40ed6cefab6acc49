// sqlite_guard [FOLDER [USERS]]: a guard in front of SQLite, for many threads. Lookups of missing
// names never reach the database, and the guard has every row however the program ends.
#include <sqlite3.h>

#include <atomic>
#include <filesystem>
#include <functional>
#include <future>
#include <iostream>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>

#include <bloomery/bloomery.hpp>

class guarded_table {
 public:
  explicit guarded_table(const std::filesystem::path& folder)
      : names_(bloomery::attach<filter>(folder / "users.bloom", 1'000, 0.01)) {
    sqlite3* opened = nullptr;
    sqlite3_open((folder / "users.db").string().c_str(), &opened);
    database_.reset(opened);
    run("PRAGMA journal_mode = WAL");
    run("PRAGMA synchronous = FULL");  // A power cut must not bring back a row that was deleted.
    run("PRAGMA fullfsync = ON");
    run("CREATE TABLE IF NOT EXISTS users (name TEXT PRIMARY KEY)");
    if (names_.size() == 0) {  // The database may be older than its guard.
      filter all(1'000, 0.01);
      run("SELECT name FROM users", "", [&](const std::string& name) { all.insert(name); });
      names_.merge(all);  // A crash leaves all of these in the file, or none.
    }
  }

  // A name is on the disk in the filter before its row is written, and leaves only after the row is
  // gone. A crash in between leaves a name too many, which costs one query, and never one too few.
  void insert(const std::string& name) {
    names_.insert(name);
    names_.sync();  // Only a power cut needs this.
    const bool written = run("INSERT OR IGNORE INTO users VALUES (?) RETURNING name", name);
    if (!written) names_.erase(name);  // The row was there, and is counted already.
  }

  void erase(const std::string& name) {
    if (run("DELETE FROM users WHERE name = ? RETURNING name", name)) names_.erase(name);
  }

  bool contains(const std::string& name) {
    if (names_.may_contain(name)) return run("SELECT name FROM users WHERE name = ?", name);
    ++queries_saved_;
    return false;
  }

  [[nodiscard]] int queries_saved() const { return queries_saved_; }

  /// The rows that the guard would call absent.
  int rows_missed() {
    int missed = 0;
    run("SELECT name FROM users", "",
        [&](const std::string& name) { missed += names_.may_contain(name) ? 0 : 1; });
    return missed;
  }

 private:
  using filter = bloomery::concurrent_compact_filter<std::string>;

  /// True if the statement gave a row.
  bool run(const char* sql, const std::string& name = "",
           const std::function<void(const std::string&)>& use_row = {}) {
    const std::lock_guard turn(connection_);
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    sqlite3_bind_text64(statement, 1, name.data(), name.size(), SQLITE_STATIC, SQLITE_UTF8);
    bool found = false;
    int result = sqlite3_step(statement);
    for (; result == SQLITE_ROW; result = sqlite3_step(statement)) {
      found = true;
      const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(statement, 0));
      if (use_row) use_row({text, static_cast<std::size_t>(sqlite3_column_bytes(statement, 0))});
    }
    if (result != SQLITE_DONE) throw std::runtime_error(sqlite3_errmsg(database_.get()));
    return found;
  }

  bloomery::attached_filter<filter> names_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
  std::mutex connection_;
  std::atomic<int> queries_saved_ = 0;
};

int main(int argc, char** argv) try {
  const std::filesystem::path folder = argc > 1 ? argv[1] : "users";
  const int count = argc > 2 ? std::stoi(argv[2]) : 10'000;
  std::filesystem::create_directories(folder);
  guarded_table users(folder);
  std::cout << users.rows_missed() << " rows missed" << std::endl;

  const auto user = [](int number) { return "user" + std::to_string(number); };
  const auto work = [&](int first) {  // Of every four users, two leave again.
    for (int number = first; number < count; number += 2) {
      users.insert(user(number));
      if (number % 4 >= 2) users.erase(user(number - 2));
    }
  };
  std::future<void> other_thread = std::async(std::launch::async, work, 1);
  work(0);
  other_thread.get();

  int found = 0;
  for (int number = 0; number < 100'000; ++number) found += users.contains(user(number)) ? 1 : 0;
  std::cout << "100000 lookups, " << found << " found, " << users.queries_saved()
            << " queries saved\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
