version: 2

# The runner reads these descriptions too, for the comments in the warehouse and in PostgreSQL.
models:
  - name: recommendation_metrics
    description: One row per request, with a column for each dimension and each measure.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, request_id]}
      - rankwh.holds:
          name: rankwh_scores_are_from_0_to_1
          arguments: {condition: "least(ndcg, ap) >= 0 and greatest(ndcg, ap) <= 1.000000001 or ndcg is null"}
    columns:
      - &dt
        name: dt
        description: The day, in the configured time zone.
      - &request_id
        name: request_id
        description: The request. An id may be used again on another day.
      - name: user_id
        description: Who saw the list; null if unknown.
      - name: device_id
        description: The browser or phone that showed the list, if the log says.
      - name: session_id
        description: The session, if the log says and a measure reads sessions.
      - &surface
        name: surface
        description: The place where the list was shown, if the settings have surfaces; (none) if it is missing.
      - &model
        name: model
        description: The model that ranked the list.
      - name: query
        description: What was searched for, if the log says; (mixed) if it varies within the request.
      - name: ts
        description: The first impression, in UTC.
      - name: shown
        description: Filled positions.
      - name: clicks
        description: Clicked items, bounces too. Like each count, it is null if the inputs cannot measure it.
      - name: favorites
        description: Favorited items.
      - name: carts
        description: Carted items.
      - name: timed_clicks
        description: Clicked items whose viewing time is known.
      - name: bounces
        description: Clicked items left within bounce_seconds, with no favorite, cart or purchase.
      - name: purchases
        description: Purchased items.
      - name: relevant
        description: Items that behaviour grades above 0.
      - name: seconds
        description: Seconds viewed, over all items; null on a day with no viewing time.
      - name: revenue
        description: The value of the purchases credited to the request, less refunds; null if they have no values.
      - name: ndcg
        description: NDCG at the configured k of its surface; 0 if nothing is relevant.
      - name: sessions
        description: 1 if the request begins a session. Like the next four, it is there if a measure reads sessions, and null if the request has no user, device or session id.
      - name: successful_sessions
        description: 1 if it begins a session that has a relevant item.
      - name: session_requests
        description: The requests of the session that it begins; otherwise 0.
      - name: searches
        description: 1 if it has a query.
      - name: reformulations
        description: 1 if it has a query and nothing relevant, and the session's next request has another query.

  - name: daily_metrics
    description: One row per day, model and metric. Roll up with sum(numerator) / sum(denominator).
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, model, metric]}
      - rankwh.one_set_of_rules
    columns:
      - *dt
      - *surface
      - *model
      - &metric
        name: metric
        description: The measure's canonical name, such as ndcg@10.
      - &value
        name: value
        description: The numerator over the denominator; null if that is 0.
      - &numerator
        name: numerator
        description: The sum of the requests' numerators.
      - &denominator
        name: denominator
        description: The sum of the requests' denominators; for most measures, the requests.
      - &requests
        name: requests
        description: The requests behind the row.
      - &is_final
        name: is_final
        description: False while events may still arrive for the day.
      - &rules
        name: rules
        description: A fingerprint of the grading and attribution settings, and of a team's metric's definition. Compare only rows that share it.

  - name: daily_segment_metrics
    description: One row per day, model, dimension, segment and metric. Each dimension covers all requests.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, model, dimension, segment, metric]}
    columns:
      - *dt
      - *surface
      - *model
      - name: dimension
        description: The request attribute that splits the traffic.
      - name: segment
        description: Its value; (none) if missing, (mixed) if it varies within a request.
      - *metric
      - *value
      - *numerator
      - *denominator
      - *requests
      - *is_final
      - *rules

  - name: daily_positions
    description: One row per day, model and position.
    columns:
      - *dt
      - *surface
      - *model
      - name: position
        description: The position in the list, from 1.
      - &impressions
        name: impressions
        description: Positions filled; a row logged twice counts once.
      - name: clicks
        description: Items clicked there.
      - name: relevant
        description: Items there that behaviour grades above 0.

  - name: daily_exposure
    description: One row per day and model, on how widely it spreads impressions over the catalogue.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, model]}
    columns:
      - *dt
      - *surface
      - *model
      - *impressions
      - name: items_shown
        description: Different items shown.
      - name: catalogue_items
        description: The catalogue's size; without one, the items shown that day or in the seven before.
      - &sampled_impressions
        name: sampled_impressions
        description: Impressions in the sample that gives the day's models equal volume.
      - name: coverage
        description: The share of the catalogue shown, at equal volume.
      - name: gini
        description: Gini of impressions over the catalogue, at equal volume; 0 is even, near 1 is one item.
      - name: top_1_percent_share
        description: The share of impressions taken by the most shown 1% of the catalogue, at equal volume.
      - name: long_tail_share
        description: The share of impressions outside the items that took 80% of the seven days before.
      - name: novelty
        description: Mean of -log2 of an item's share of the seven days before, add-one smoothed, in bits.

  - name: daily_item_exposure
    description: One row per day, model and item shown.
    columns:
      - *dt
      - *surface
      - *model
      - &item_id
        name: item_id
        description: The item.
      - *impressions
      - *sampled_impressions
      - name: title
        description: The item's title on that day, if the catalogue has titles.

  - name: daily_attribute_exposure
    description: One row per day, model, attribute, value and position. Each attribute covers all impressions.
    columns:
      - *dt
      - *surface
      - *model
      - name: attribute
        description: The fact about items that splits the impressions.
      - name: value
        description: Its value, as text; null if the item has none.
      - name: position
        description: The position in the list, from 1.
      - *impressions

  - name: request_items
    description: One row per request and item that has a signal or a grade, with a column for each signal and attribute.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, request_id, item_id]}
      - rankwh.holds:
          name: rankwh_grades_are_within_500
          arguments: {condition: "abs(behaviour_grade) <= 500"}
    columns:
      - *dt
      - *request_id
      - *item_id
      - name: position
        description: The item's first position in the list, from 1; null for a judged item that was not shown.
      - name: clicked
        description: Whether it was clicked.
      - name: favorited
        description: Whether it was favorited.
      - name: carted
        description: Whether it went into a cart.
      - name: purchased
        description: Whether it was purchased. A refund is no purchase.
      - name: seconds
        description: The greater of the longest dwell and the total watch time; null if there is neither.
      - name: revenue
        description: The value of its purchases, less refunds; null if that is not known.
      - name: last_event_at
        description: Its latest event, in UTC. The team's own signals count only where it has no other.
      - name: bounced
        description: Whether it was clicked and left within bounce_seconds, with no favorite, cart or purchase.
      - name: default_grade
        description: Its grade by the built-in rule, or the ready grade of its row.
      - name: behaviour_grade
        description: Its grade by the team's formula if there is one, and otherwise default_grade.
      - name: grade
        description: What the ranking measures score. It is behaviour_grade or, with judgments, the judgment if there is one.

  - name: shown_items
    description: One row per filled position of a request, with a column for each attribute.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, request_id, position]}
    columns:
      - *dt
      - *request_id
      - name: position
        description: The position in the list, from 1. An item that is shown twice fills two.
      - *item_id

  - name: credited_events
    description: One row per event, or outcome in an impression's row, that counts toward a request.
    columns:
      - *dt
      - *request_id
      - *item_id
      - name: position
        description: The item's first position in the list, from 1.
      - name: event_type
        description: The signal's name; from an impression's row, also revenue or grade.
      - name: value
        description: Seconds, revenue (negative for a refund), the grade, or the value of one of the team's signals.
      - name: ts
        description: When it happened, in UTC.
      - name: matched_by
        description: The first of request_id, user_id and device_id that the event has; row for an outcome in an impression's row.

  - name: all_purchases
    description: One row per distinct purchase or refund, credited or not. An event is on its own day.
    columns:
      - *dt
      - name: ts
        description: When it happened, in UTC; for an outcome in an impression's row, when the item was shown.
      - name: user_id
        description: Who bought, by the row itself, the request that it names, or a link; null if unknown.
      - name: device_id
        description: The device, found in the same way; null if unknown.
      - name: item_id
        description: What was bought.
      - name: value
        description: The revenue, negative for a refund; null if the log has none.

  - name: user_devices
    description: One row per day, user and device that a row of the logs names together.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, user_id, device_id]}
    columns:
      - *dt
      - name: user_id
        description: The user.
      - name: device_id
        description: A device on which they were signed in.

  - name: daily_quality
    description: One row per day, input and outcome. The outcomes add up to the rows read.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt, input, outcome]}
    columns:
      - *dt
      - &input
        name: input
        description: impressions or events.
      - &outcome
        name: outcome
        description: used, repeated, unattributed or rejected.
      - &row_count
        name: row_count
        description: Rows of the log; a list of items counts one for each.

  - name: daily_status
    description: One row per day that a build has tried, on whether its figures can be relied on.
    data_tests:
      - rankwh.one_row_per:
          arguments: {columns: [dt]}
    columns:
      - *dt
      - name: status
        description: final; provisional if events may still arrive; doubtful if it was forced or has a hole; or refused.
      - name: detail
        description: The cause, in a sentence, and whether a rebuild was refused; null for a plain final day.

  - name: daily_health
    description: One row per day and check of its logs.
    data_tests:
      - rankwh.no_day_refused
    columns:
      - *dt
      - name: check
        description: What was checked, such as clock or event_holes. The name is a word of SQL, so quote it.
      - name: status
        description: ok; open if it holds the day provisional; forced if it failed, and the day was published all the same.
      - name: detail
        description: What was found, and the remedy; null if the status is ok.

  - name: daily_quality_reasons
    description: daily_quality, split by reason.
    columns:
      - *dt
      - *input
      - *outcome
      - name: reason
        description: Why the rows were unattributed or rejected; otherwise null.
      - *row_count
      - &code
        name: code
        description: The reason as a code, such as two_users, for programs to test.
      - name: event_type
        description: For the code other_type, the type that is no signal.

  - name: rejected_rows
    description: One row per rejected row of the logs.
    columns:
      - *dt
      - *input
      - name: file
        description: The file that holds the row.
      - name: line
        description: Its line in the file; in Parquet, its row. The first is 1.
      - name: reason
        description: Why it was rejected.
      - *request_id
      - *item_id
      - name: detail
        description: The mapped value that could not be read, if that was the reason. A whole line is never copied.
      - *code
