"""Kernels say `using namespace perdure`, so a new type there breaks those with a struct of its name."""

import re

import pytest
from support.engine import ROOT, perdure, write

# Never add to these. Nest a new type in a class, or in a namespace such as perdure::describe.
TAKEN = """
AngleTerm Array Body Box CentralKernel Configuration Context Cut Device DistanceKernel Entry ExactSum
ExternalLoop ExternalTerm Family Fault FaultReporter Field FineBits FixedPoint Force ForceJob ForceSite
FusedRule Geometry GlobalLoop GlobalPass Group Hook HookCall Hooks KernelConstant KernelSetup KernelType
Measured Metric Mix Motion NarrowTotals NeighborView News Noise Observables Pair PairForce PairLaunch PairPath
PairTerm PairTotals Parameter Parameters Particle ParticleArrays ParticleLoop ParticlePass PendingScales
PerParticle Phase Quanta3 Quaternion Range RangeBody Real Reason Scalar Setting Shift Site Snapshot
StateDeclaration StateField Status Step Stream Stride Sum Sums System TableKernel Tag TermForces TermList
TermLoop Terms Thermo Topology Units Vec3 Vec3d Vector3 VectorKernel
"""


@pytest.mark.unsanitized
def test_every_other_name_in_the_headers_is_free_for_a_users_struct(tmp_path):
    headers = [*ROOT.glob("physics/**/*.*h*"), *ROOT.glob("runtime/**/*.*h*")]  # .hpp and .cuh
    names = {name for path in headers for name in re.findall(r"\b[A-Z][a-z]\w*", path.read_text())}
    free = names - set(TAKEN.split())
    assert len(free) > 100
    mine = "".join(f"struct {name};\nextern {name}* my_{name};\n" for name in sorted(free))
    header = write(tmp_path / "mine.hpp", f"#include <perdure/kernel.hpp>\nusing namespace perdure;\n{mine}")
    perdure("build", header, "-o", tmp_path / "engine", "--verbose", env={"PERDURE_CACHE": str(tmp_path)})
