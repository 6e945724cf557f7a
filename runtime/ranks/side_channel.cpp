#include "runtime/ranks/side_channel.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "runtime/os/failure.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/stopwatch.hpp"

namespace perdure::engine {
namespace {

constexpr time_t patience_seconds = 3;

struct Invitation {
  std::array<std::uint32_t, 4> secret{};
  in_port_t port = 0;
  std::array<in_addr_t, 16> addresses{};  // the rest are zero
};

struct Greeting {
  std::array<std::uint32_t, 4> secret;
  int rank;
};

Socket with_options(int descriptor) {
  const int yes = 1;
  const timeval patience{patience_seconds, 0};
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
  setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));  // which `connect` heeds
  return Socket(descriptor);
}

Socket new_socket() { return with_options(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

// Processes with the same one share a loopback device.
std::string network_name() {
  std::error_code unknown;
  return host_name() + " " + std::filesystem::read_symlink("/proc/self/ns/net", unknown).string();
}

void add_own_addresses(Invitation& invitation) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return;
  std::size_t count = 0;
  for (const ifaddrs* each = first; each != nullptr && count < invitation.addresses.size();
       each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
    const in_addr_t address = reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr.s_addr;
    if (ntohl(address) >> 24 != IN_LOOPBACKNET) invitation.addresses[count++] = address;
  }
  freeifaddrs(first);
}

// The port stays 0 if that fails.
Socket listen_for_ranks(bool are_all_here, Invitation& invitation) {
  std::random_device entropy;
  std::ranges::generate(invitation.secret, std::ref(entropy));
  if (!are_all_here) add_own_addresses(invitation);
  Socket listener = new_socket();
  sockaddr_in own{.sin_family = AF_INET, .sin_addr = {htonl(are_all_here ? INADDR_LOOPBACK : INADDR_ANY)}};
  auto* address = reinterpret_cast<sockaddr*>(&own);
  socklen_t size = sizeof(own);
  if (bind(listener.descriptor(), address, size) == 0 && listen(listener.descriptor(), SOMAXCONN) == 0 &&
      getsockname(listener.descriptor(), address, &size) == 0)
    invitation.port = own.sin_port;
  return listener;
}

std::vector<Socket> accept_ranks(const Socket& listener, const Invitation& invitation, int size) {
  std::vector<Socket> sockets(size);
  const auto addresses = invitation.addresses.size() - std::ranges::count(invitation.addresses, 0);
  const auto longest = static_cast<double>(2 * patience_seconds * (addresses + 2));
  const Stopwatch waited;
  for (int missing = size - 1; missing > 0 && invitation.port != 0 && waited.seconds() < longest;) {
    Socket guest = with_options(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
    Greeting greeting{};
    if (!guest.receive(&greeting, sizeof(greeting)) || greeting.secret != invitation.secret ||
        greeting.rank < 1 || greeting.rank >= size)
      continue;
    guest.send(&greeting.rank, sizeof(greeting.rank));
    missing -= sockets[greeting.rank].is_open() ? 0 : 1;
    sockets[greeting.rank] = std::move(guest);
  }
  return sockets;
}

Socket connect_to_leader(const Invitation& invitation, int rank) {
  for (const in_addr_t address : invitation.addresses) {
    if (address == 0 || invitation.port == 0) break;
    Socket own = new_socket();
    const sockaddr_in leader{.sin_family = AF_INET, .sin_port = invitation.port, .sin_addr = {address}};
    if (connect(own.descriptor(), reinterpret_cast<const sockaddr*>(&leader), sizeof(leader)) != 0) continue;
    const Greeting greeting{invitation.secret, rank};
    own.send(&greeting, sizeof(greeting));
    if (int answer = 0; own.receive(&answer, sizeof(answer)) && answer == rank) return own;
  }
  return Socket();
}

}  // namespace

Socket::Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Socket& Socket::operator=(Socket&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

Socket::~Socket() {
  if (is_open()) close(descriptor_);
}

void Socket::send(const void* data, std::size_t bytes) const {
  ::send(descriptor_, data, bytes, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool Socket::receive(void* data, std::size_t bytes) const {
  for (auto* next = static_cast<char*>(data); bytes > 0;) {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(descriptor_, next, bytes, 0));
    if (got <= 0) return false;
    next += got, bytes -= got;
  }
  return true;
}

std::vector<Socket> connect_ranks(Communicator& ranks) {
  const bool is_with_leader = ranks.text_from_leader(network_name()) == network_name();
  const bool are_all_here = ranks.max(is_with_leader ? 0 : 1) == 0;
  Invitation invitation;
  const Socket listener = ranks.leads() ? listen_for_ranks(are_all_here, invitation) : Socket();
  invitation = ranks.from_leader(invitation);
  if (is_with_leader) invitation.addresses = {htonl(INADDR_LOOPBACK)};

  std::vector<Socket> sockets;
  if (ranks.leads()) {
    sockets = accept_ranks(listener, invitation, ranks.size());
  } else {
    sockets.push_back(connect_to_leader(invitation, ranks.rank()));
  }
  if (const std::int64_t cut_off = ranks.max(ranks.leads() || sockets[0].is_open() ? 0 : ranks.rank());
      cut_off > 0)
    fail(Exit::io_failed, "rank {} cannot reach rank 0 by TCP over IPv4, by which the ranks watch each other",
         cut_off);
  return sockets;
}

}  // namespace perdure::engine
