"""The house bots of No Thanks!"""
