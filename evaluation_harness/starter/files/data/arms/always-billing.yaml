description: Sends every message to billing. Any real router must beat it.
system:
  callable: systems/routers.py:constant
params: {queue: billing}
