#pragma once

#include "physics/api/body.hpp"
#include "physics/particles/status.hpp"
#include "runtime/exact/unbiased.hpp"

namespace perdure {

// A particle as an integrator sees it. In two dimensions, z components are dropped.
class Particle : public Body {
 public:
  HD Particle(const engine::ParticleArrays& particles, std::uint32_t slot)
      : Particle(particles, slot, particles.forces[slot], particles.positions) {}
  // For a FusedStep, which writes new positions to another buffer. Exactly one hook must then move it.
  HD Particle(const engine::ParticleArrays& particles, std::uint32_t slot, Vec3d force,
              engine::PositionType* moved_positions)
      : Body(particles, slot),
        velocity(particles.velocities[slot].velocity),
        force_(force.as<Real>()),
        mass_(particles.velocities[slot].mass),
        moved_positions_(moved_positions),
        fine_(particles.fine[slot]),
        listed_at_((particles.positions_at_build != nullptr ? particles.positions_at_build
                                                            : particles.positions)[slot]),
        periodic_(particles.geometry->box.periodic),
        jump2_max_(particles.geometry->jump2_max) {}

  Vec3 velocity;

  HD Real mass() const { return mass_; }
  HD Vec3 force() const { return force_; }
  HD Vec3 torque() const {
    return particles_.torques != nullptr ? particles_.torques[slot_].as<Real>() : Vec3{};
  }
  HD Real kinetic_energy() const { return mass_ / 2 * dot(velocity, velocity); }

  // Unlike `velocity +=`, this is right on average however small the change is.
  HD void add_velocity(Vec3 change) { velocity = engine::unbiased::add(velocity, change, step_); }
  HD void kick(Real time) {
    const Vec3 change = (time / mass_) * force_;
    if (dithers_kicks_) return add_velocity(change);
    velocity += change;
  }
  HD void drift(Real time) { move(time * velocity); }
  // Moves add up, and take effect when the hook returns.
  HD void move(Vec3 displacement) {
    displacement_ += displacement;
    moved_ = true;
  }
  // About `rotation`, by an angle of its length. The integrator must declare `rotates`.
  HD void rotate(Vec3 rotation) {
    if (dimensions_ == 2) rotation = {0, 0, rotation.z};
    if (particles_.orientations != nullptr) particles_.orientations[slot_] = orientation().rotated(rotation);
    rotated_without_orientation_ = particles_.orientations == nullptr;
  }

  // New for every particle, step and hook.
  HD Noise noise() const { return {noise_key_, step_, rank()}; }
  // Noise::normal3, in the plane if the system is.
  HD Vec3 normal3(std::uint32_t draw) const {
    return in_plane(draw == 0 && has_first_normals_ ? first_normals_ : noise().normal3(draw));
  }

  // The rest is for the engine's loops, and not for kernels.
  HD void begin_hook(const Step& step, std::uint64_t noise_key, bool dithers_kicks) {
    is_in_hook_ = true;
    read_.velocity = velocity;
    dithers_kicks_ = dithers_kicks;
    step_ = step.number;
    dimensions_ = step.dimensions;
    noise_key_ = noise_key;
  }

  HD void end_hook(const engine::FaultReporter& report) {
    velocity = in_plane(velocity);
    if (!is_finite(velocity)) report(rank(), engine::FaultReason::velocity_not_finite);
    if (rotated_without_orientation_) report(rank(), engine::FaultReason::cannot_rotate);
    if (moved_) apply_displacement(report);
    displacement_ = {};
    moved_ = false;
  }

  // What normal3(0) will give, if that is known already.
  HD void set_first_normals(Vec3 normals) {
    first_normals_ = normals;
    has_first_normals_ = true;
  }

  HD void store_velocity() const { particles_.velocities[slot_] = {velocity, mass_}; }

 private:
  HD Vec3 in_plane(Vec3 v) const { return {v.x, v.y, dimensions_ == 2 ? 0 : v.z}; }

  HD void apply_displacement(const engine::FaultReporter& report) {
    const engine::Geometry& geometry = *particles_.geometry;
    const engine::PositionType start = particles_.positions[slot_];
    const engine::FixedPoint::Fractions from = fine_.with(start);
    const auto stay = [&](engine::FaultReason reason) {
      moved_positions_[slot_] = start;
      report(rank(), reason);
    };
    const Vec3 displacement = in_plane(displacement_);
    if (!(dot(displacement, displacement) <= jump2_max_)) return stay(engine::FaultReason::jumped);

    const Real dither = engine::unbiased::dither(step_);
    const engine::Quanta3 change =
        engine::round64(geometry.to_fraction.apply(displacement) + Vec3{dither, dither, dither});
    const engine::FixedPoint::Fractions to{advanced(from.x, change.x), advanced(from.y, change.y),
                                           advanced(from.z, change.z)};
    const engine::Vector3<std::int32_t> crossed{
        crossing(from.x, to.x, change.x), crossing(from.y, to.y, change.y), crossing(from.z, to.z, change.z)};
    const engine::PositionType position = engine::position_type_of(to, start.type);
    if (((periodic_.x == 0 ? position.x : 0) | (periodic_.y == 0 ? position.y : 0) |
         (periodic_.z == 0 ? position.z : 0)) >>
            31 !=
        0) {
      return stay(engine::FaultReason::left_the_box);
    }

    moved_positions_[slot_] = position;
    particles_.fine[slot_] = fine_ = engine::FineBits::of(to);
    if ((crossed.x | crossed.y | crossed.z) != 0) {
      engine::Vector3<std::int32_t>& image = particles_.tags[slot_].image;
      image = (image.as<std::uint32_t>() + crossed.as<std::uint32_t>()).as<std::int32_t>();
    }
    const Vec3 from_listed = geometry.to_length.separation(position, listed_at_);
    if (dot(from_listed, from_listed) > geometry.max_displacement2) report.stale();
  }

  HD static std::uint64_t advanced(std::uint64_t fraction, std::int64_t change) {
    return fraction + (static_cast<std::uint64_t>(change) << engine::FixedPoint::unused_bits);
  }
  HD static std::int32_t crossing(std::uint64_t from, std::uint64_t to, std::int64_t change) {
    return (to < from ? 1 : 0) - (change < 0 ? 1 : 0);
  }

  Vec3 force_;
  Real mass_;
  engine::PositionType* moved_positions_;
  // What a move needs. It is read with the velocity, so that a GPU thread waits for memory once.
  engine::FineBits fine_;
  engine::PositionType listed_at_;
  engine::Vector3<std::int32_t> periodic_;
  Real jump2_max_;
  Vec3 displacement_{}, first_normals_{};
  bool has_first_normals_ = false;
  bool moved_ = false, rotated_without_orientation_ = false, dithers_kicks_ = false;
  int dimensions_ = 3;
  std::int64_t step_ = 0;
  std::uint64_t noise_key_ = 0;
};

}  // namespace perdure
