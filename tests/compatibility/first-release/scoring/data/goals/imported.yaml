dataset: d
arms:
- plain
measures:
  ok:
    type: python
    function: imported.py:five
