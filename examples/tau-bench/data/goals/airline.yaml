title: How often does the agent serve the customer correctly?
statement: |
  An agent with tools serves a simulated customer, four times for each task. An item's input is the
  customer's instruction, which the agent never sees. Its reference lists the expected tool calls.
  A trial passes if it leaves the airline's database as those calls would, and the agent has said
  any figures that the task asks for.
dataset: airline
measures:
  reward: {type: imported, pass_fail: true}
  pass_1: {type: every_replicate, of: reward, k: 1}
  pass_2: {type: every_replicate, of: reward, k: 2}
  pass_3: {type: every_replicate, of: reward, k: 3}
  pass_4: {type: every_replicate, of: reward, k: 4}
  right_calls:
    description: The agent made the expected changes to the database, and no others.
    type: tool_calls
    match: unordered
    # The agent often gives a flight's origin and destination too, which the tool passes over.
    arguments: partial
    # These change nothing.
    ignore:
      - calculate
      - get_reservation_details
      - get_user_details
      - list_all_airports
      - search_direct_flight
      - search_onestop_flight
      - think
      - transfer_to_human_agents
decide:
  primary: reward
