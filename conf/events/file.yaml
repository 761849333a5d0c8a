# @package events.file
# Your own events: a table with the columns text, event_time and published_at.
path: null
sheet: null # of a workbook with several
date_format: null # such as '%d/%m/%Y', where the dates don't settle it
