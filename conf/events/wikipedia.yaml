# @package events.wikipedia
# Wikipedia's Current events pages. This source goes online.
contact: null # your e-mail address or web page; without one, 10 requests a minute
url: https://en.wikipedia.org/w/api.php
days: 7 # daily pages read up to the cutoff; construction reads as many again from the horizon
max_events: 20 # for one window
