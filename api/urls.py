from django.urls import include, path

urlpatterns = [path("admin/", include("scoring.console.urls"))]
