version: 2

# Each model's file opens with its grain, and says how it works. These are the one-line summaries for dbt's docs.
models:
  - name: int_rankwh__late_pages
    description: One row per request id and midnight that its list runs across.
  - name: int_rankwh__impressions
    description: One row per usable impression on and near the days being built, with the day of its request.
  - name: int_rankwh__logged_requests
    description: One row per request as it was logged. It is suspect if its rows repeat or contradict each other.
  - name: int_rankwh__suspect_impressions
    description: One row per filled position of a suspect request, with repeats merged.
  - name: int_rankwh__nameless_days
    description: One row per day on which nothing could credit a request that names no user or device.
  - name: int_rankwh__requests
    description: One row per request, accepted or rejected.
  - name: int_rankwh__accepted_impressions
    description: One row per filled position of an accepted request.
  - name: int_rankwh__events
    description: One row per distinct event, with the number of its copies.
  - name: int_rankwh__links
    description: One row per user, device and time that a row of the logs names together.
  - name: int_rankwh__viewers
    description: One row per request, time, user and device that an impression names.
  - name: int_rankwh__linked_events
    description: One row per event that names no request and only one id, with the other id from a link.
  - name: int_rankwh__event_lanes
    description: One row per event that names no request, and user or device among whose impressions it looks.
  - name: int_rankwh__touched_items
    description: One row per request and item that an event may credit, or that has an outcome in its own row.
  - name: int_rankwh__credits_by_request
    description: One row per event that names a request, and the item that it credits.
  - name: int_rankwh__lane_impressions
    description: One row per touched item and lane in which an event may find it.
  - name: int_rankwh__latest_impressions
    description: For each event that names no request, the latest impression of its item in each of its lanes.
  - name: int_rankwh__credits_by_user
    description: One row per event that names no request, and the item that it credits.
  - name: int_rankwh__credits
    description: One row per distinct event and per outcome in an impression's row, and the item that it credits.
  - name: int_rankwh__behaviour
    description: One row per item that something happened to, with its signals, its attributes and the grade that they earn.
  - name: int_rankwh__request_items
    description: One row per item that has a signal or a grade, whether behaviour or a judgment gives it.
  - name: int_rankwh__graded_items
    description: One row per graded item, in the shape that rankwh.score() reads.
