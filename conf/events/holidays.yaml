# @package events.holidays
# The public holidays of dataset.country.
{}
