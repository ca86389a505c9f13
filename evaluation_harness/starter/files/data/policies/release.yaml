description: What a router must show before it ships.
goal: starter
rules:
  - {id: floor, metric: correct, min: 0.7}
  - {id: no-worse, metric: correct, kind: non_inferiority, margin: 0.02}
