// Incompressible liquid by the affine particle-in-cell method, APIC (Jiang et al. 2015), on a
// sparse MAC grid whose cells are two spacings wide. One step runs these files in order.
#include sim/solvers/flip/advect
#include sim/solvers/flip/bins
#include sim/solvers/flip/solids
#include sim/solvers/flip/particles_to_grid
#include sim/solvers/flip/fill
#include sim/solvers/flip/viscosity
#include sim/solvers/flip/projection
#include sim/solvers/flip/bodies
#include sim/solvers/flip/extrapolation
#include sim/solvers/flip/impacts
#include sim/solvers/flip/grid_to_particles
#include sim/solvers/flip/publish
