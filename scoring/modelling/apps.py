from django.apps import AppConfig


class ModellingConfig(AppConfig):
    name = "scoring.modelling"
