#pragma once

#include "physics/constraints/shapes.hpp"

namespace perdure::engine {

// The equations of one cluster's constraints. Each constraint pushes its two members along its direction, by
// an amount over their masses. The amounts solve a banded linear system.
//
// A bond's excess over its length and the sum of the corrections need double precision. All else is as small
// as a step's moves, and those are single-precision numbers anyway.
template <class Storage>
struct Solver : Storage {
  // Newton's method squares the error, so one more correction from here reaches the rounding of the moves.
  static constexpr Real tolerance = 0x1p-18f;
  static constexpr int iterations_max = 40;

  using Storage::first;
  using Storage::link;
  using Storage::matrix;
  using Storage::member;
  using Storage::second;

  template <class Body>
  HD void each_link(const Body& body) {
    this->links_in(0, this->links, body);
  }

  // Between two frozen members.
  HD bool is_idle(int k) const { return member[first(k)].inverse_mass + member[second(k)].inverse_mass == 0; }
  HD Vec3 across(int k, Vec3 MemberState::*vector) const {
    return member[first(k)].*vector - member[second(k)].*vector;
  }

  // The matrix says how each amount changes each moved bond's half square. This leaves its LU factors, with
  // the inverse pivots on the diagonal.
  HD void factor() {
    const int band = this->band;
    each_link([&](int k) {
      this->links_in(k - band, k + band + 1,
                     [&](int l) { matrix(k, l) = coupling(k, l) * dot(link[k].moved, link[l].direction); });
    });
    each_link([&](int k) {
      matrix(k, k) = is_idle(k) ? 0 : math::reciprocal(matrix(k, k));
      this->links_in(k + 1, k + band + 1, [&](int row) {
        const Real share = matrix(row, k) *= matrix(k, k);
        this->links_in(k + 1, k + band + 1,
                       [&](int l) { matrix(row, l) = math::fma(-share, matrix(k, l), matrix(row, l)); });
      });
    });
  }

  HD void solve() {
    const auto subtract = [&](int k, int begin, int end) {
      this->links_in(begin, end, [&](int l) {
        link[k].amount = math::fma(-matrix(k, l), link[l].amount, link[k].amount);
      });
    };
    each_link([&](int k) { subtract(k, k - this->band, k); });
    each_link([&](int from_last) {
      const int k = this->links - 1 - from_last;
      subtract(k, k + 1, k + this->band + 1);
      link[k].amount *= matrix(k, k);
    });
  }

  HD void push(Vec3 MemberState::*vector) {
    each_link([&](int k) {
      MemberState &a = member[first(k)], &b = member[second(k)];
      a.*vector = plus(a.*vector, link[k].amount * a.inverse_mass, link[k].direction);
      b.*vector = plus(b.*vector, -link[k].amount * b.inverse_mass, link[k].direction);
    });
  }

  // After `factor`: takes out the parts of velocities or accelerations that would stretch a bond.
  HD void project(Vec3 MemberState::*vector) {
    each_link([&](int k) { link[k].amount = -dot(link[k].bond, across(k, vector)); });
    solve();
    push(vector);
  }

  // Changes the moves so that the bonds get their lengths, and says whether that succeeded. Dynamics needs
  // fixed directions (SHAKE). Directions that follow the bonds reach the constraints from much further away.
  HD bool correct_moves(bool directions_follow) {
    for (int iteration = 0; iteration < iterations_max; ++iteration) {
      bool is_close = true;
      each_link([&](int k) {
        LinkState& own = link[k];
        const Vec3 change = across(k, &MemberState::move);
        own.moved = own.bond + change;
        if (directions_follow) own.direction = own.moved;
        own.amount = -0.5f * (own.excess + dot(change, own.bond + own.moved));
        // A bond that has turned round solves the equations too.
        is_close &= is_idle(k) ||
                    (math::abs(own.amount) < tolerance * own.length2 && dot(own.moved, own.direction) > 0);
      });
      factor();
      solve();
      push(&MemberState::move);
      each_link([&](int k) { link[k].total += link[k].amount; });
      if (is_close) return true;
    }
    return false;
  }

  // After that, with fixed directions. Newton's last amounts all have one sign, and are too small to change
  // a float. Without them, bonds would be too long in every step, and molecules would slowly stop turning.
  HD void add_up_impulses() {
    this->each_member([&](int i) { member[i].impulse = {}; });
    each_link([&](int k) {
      const Vec3d impulse = link[k].total * link[k].direction.template as<double>();
      member[first(k)].impulse += impulse;
      member[second(k)].impulse -= impulse;
    });
  }

 private:
  HD static Vec3 plus(Vec3 value, Real factor, Vec3 step) {
    return {math::fma(factor, step.x, value.x), math::fma(factor, step.y, value.y),
            math::fma(factor, step.z, value.z)};
  }

  // Two different links share one member at most.
  HD Real coupling(int k, int l) const {
    const Real of_first = member[first(k)].inverse_mass, of_second = member[second(k)].inverse_mass;
    if (k == l) return of_first + of_second;
    if (first(k) == first(l)) return of_first;
    if (first(k) == second(l)) return -of_first;
    if (second(k) == first(l)) return -of_second;
    return second(k) == second(l) ? of_second : 0;
  }
};

}  // namespace perdure::engine
